import pytest

from agent_sdk.core.documents.files import decode
from agent_sdk.core.errors import UsageError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("text", ["", "ZoëMüller", "login,name\r\nann,Peña O\u2019Brien\r\n", "2;2\r\n\u20133;;\r\n"])
def test_text_reads_as_excel_saves_it(text, encoding):
    assert decode(text.encode(encoding), "r.csv") == text


@pytest.mark.parametrize(
    ("data", "advice"), [(b"PK\x03\x04\x14\0", "export it as CSV"), (b"a\0n\0n\0", "save it as UTF-8")]
)
def test_what_is_not_text_gets_advice(data, advice):
    with pytest.raises(UsageError, match=advice):
        decode(data, "r.xlsx")
