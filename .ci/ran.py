"""ran.py REPORT MODULE: fails unless pytest's JUnit report shows that the module's tests ran, and none skipped."""

import sys

from defusedxml import ElementTree

report, module = sys.argv[1:]
cases = [case for case in ElementTree.parse(report).iter("testcase") if case.get("classname", "").startswith(module)]
if not cases or any(case.find("skipped") is not None for case in cases):
    sys.exit(f"The tests of {module} should all have run here, and did not.")
