import pytest

from tests.support import cli, noisy_csv


@pytest.fixture
def data(file):
    return file(noisy_csv(400, noise=0.03), "train.csv")


@pytest.fixture
def model(data, tmp_path):
    path = tmp_path / "model.rules"
    assert cli("learn", data, "-o", path).status == 0
    return path
