"""The results of tests as JUnit XML, which CI servers read."""

import re
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rulelang.analysis.phrases import plain
from rulelang.analysis.testing import Tested
from rulelang.analysis.testing.report import failure_lines

# XML 1.0 cannot represent these, not even as references.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit(files: Sequence[Tested], unusable: Mapping[str, str]) -> bytes:
    """The XML document. `unusable` gives, for each file whose tests could not be run, the reason."""
    root = Element("testsuites", name="rulelang")
    for tested in files:
        name = tested.program.span.source.name
        suite = SubElement(root, "testsuite", name=name)
        for verdict in tested.verdicts:
            place = {"classname": name, "file": name, "line": str(verdict.test.span.line)}
            case = SubElement(suite, "testcase", place, name=verdict.test.name, time=f"{verdict.seconds:.3f}")
            if verdict.mismatches:
                failure = SubElement(case, "failure", message=verdict.mismatches[0].text)
                failure.text = plain(failure_lines(verdict))
    for name, reason in unusable.items():
        suite = SubElement(root, "testsuite", name=name)
        case = SubElement(suite, "testcase", name="the rules check", classname=name, file=name, time="0")
        SubElement(case, "error", message=reason.partition("\n")[0]).text = reason
    for group in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            group.set(count, str(len(list(group.iter(tag)))))
        group.set("time", f"{sum(float(case.attrib['time']) for case in group.iter('testcase')):.3f}")
    indent(root)
    text = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()
