"""Learn a scorecard for many classes, in which the classes take turns.

With the points of the other classes held still, one class is a logistic regression of its own. So
in its turn, a class searches for rules as a two-class scorecard does. It may also borrow a rule
that another class has found, which costs next to nothing.
"""
