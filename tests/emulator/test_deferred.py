"""In new processes, since what matters is what has not been imported yet."""

import subprocess
import sys

LINT = """
import json, sys
from foodcourt.emulator.aws.template_checks import BadTemplate, check_template

def fault(days, **sections):
    group = {"Type": "AWS::Logs::LogGroup", "Properties": {"RetentionInDays": days}}
    try:
        check_template(json.dumps({"Resources": {"G": group}, **sections}), "us-east-1", frozenset([group["Type"]]))
    except BadTemplate as error:
        return str(error)

assert fault(7) is None and "RetentionInDays" in fault(2)
assert "Circular" in fault({"Ref": "G"})
assert "sympy.polys" not in sys.modules and "networkx.algorithms.flow" not in sys.modules
assert list(sys.modules["networkx"].shortest_path(sys.modules["networkx"].path_graph(3), 0, 2)) == [0, 1, 2]
conditions = {
    "A": {"Fn::Equals": [{"Ref": "AWS::Region"}, "us-east-1"]},
    "B": {"Fn::Or": [{"Condition": "A"}, {"Fn::Not": [{"Condition": "A"}]}]},
}
assert fault({"Fn::If": ["A", 7, 14]}, Conditions=conditions) is None
assert "RetentionInDays" in fault({"Fn::If": ["A", 2, 14]}, Conditions=conditions)
"""
MINISTACK = """
import sys
import foodcourt.emulator.aws.ministack_bridge

sqs = sys.modules["ministack.services.sqs"]
assert "handle_request" not in vars(sqs)
assert callable(sqs.handle_request) and not hasattr(sqs, "no_such_name")
"""


def test_the_lint_loads_the_rest_of_sympy_and_networkx_only_when_they_are_needed():
    subprocess.run([sys.executable, "-c", LINT], check=True)


def test_a_service_that_is_not_emulated_loads_only_if_ministack_uses_it():
    subprocess.run([sys.executable, "-c", MINISTACK], check=True)
