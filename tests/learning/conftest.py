import pytest

from tests.support import as_csv, read

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


@pytest.fixture(scope="session")
def tic_tac_toe():
    """Every final board, and whether x won: the UCI table, derived from the game's rules."""
    finals, boards = {}, {"b" * 9}
    for player in "xoxoxoxox":
        boards = {b[:i] + player + b[i + 1 :] for b in boards for i in range(9) if b[i] == "b"}
        for board in list(boards):
            won = any(all(board[i] == player for i in line) for line in LINES)
            if won or "b" not in board:
                finals[board] = "positive" if won and player == "x" else "negative"
                boards.remove(board)
    header = [f"square{i}" for i in range(9)] + ["class"]
    return read(as_csv(header, [[*board, label] for board, label in sorted(finals.items())]))
