import pytest
import sympy

from separatrix import exact
from separatrix.exact.kernel_trick import read_kernel, written_out


@pytest.mark.parametrize(
    "text",
    [
        "x1*z1 + x1*x2*z1*z2",
        "(1 + x1*z1 + x2*z2)**3",
        "2*x1*z1 + x1*z2 + x2*z1 + 3*x2*z2",
        "(x1 - x3)*(z1 - z3)/5 + (1 + x1**2)*(1 + z1**2)",
    ],
)
def test_the_features_multiply_back_to_the_kernel(text):
    assert sympy.expand(read_kernel(text).formula() - sympy.sympify(text)) == 0


def test_the_solution_ends_with_the_features():
    kernel = read_kernel("x1*z1 + 2*x1*x2*z1*z2")
    assert "φ(x) = (x1, √2·x1·x2)" in str(written_out(kernel, 2)).partition("Answer")[2]
    assert exact.svm([(1, 1), (-1, -1), (1, -1), (-1, 1)], [1, 1, -1, -1], kernel=kernel).margin == sympy.sqrt(2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x1*z2", "swapped"),
        ("x1*z2 + x2*z1", "on x1 leaves it the coefficient 0"),
        ("(x1 - z1)^2", "not a kernel"),
        ("x1*z1 + 2*x1*z2 + 2*x2*z1 + x2*z2", "on x2 leaves it the coefficient -3"),
        ("exp(x1*z1)", "no exact form"),
        ("x1*z1 - x1*z1", "use 1 to 60"),
    ],
)
def test_what_is_no_kernel_is_refused_with_the_reason(text, message):
    with pytest.raises(ValueError, match=message):
        read_kernel(text)
