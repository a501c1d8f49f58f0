"""Writers of data files in the formats that the loaders read."""

import struct
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

_SPREADSHEET_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATIONSHIP_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def write_file(name, content):
    """Write text as UTF-8, or bytes, without translating line ends. Creates the parent directories."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def format_csv(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def encode_idx(array):
    type_code = {"u1": 0x08, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D}[array.dtype.str[1:]]
    return struct.pack(f">HBB{array.ndim}I", 0, type_code, array.ndim, *array.shape) + array.tobytes()


def write_workbook(name, sheets):
    """Write an .xlsx file from a list of rows for each sheet name. None is an empty cell."""
    numbers = range(1, len(sheets) + 1)
    entries = "".join(f'<sheet name="{title}" sheetId="{n}" r:id="r{n}"/>' for n, title in enumerate(sheets, 1))
    parts = {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
        "_rels/.rels": _format_relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": f'<workbook xmlns="{_SPREADSHEET_NAMESPACE}" xmlns:r="{_RELATIONSHIP_NAMESPACE}">'
        f"<sheets>{entries}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _format_relationships([("worksheet", f"worksheets/{n}.xml") for n in numbers]),
        **{f"xl/worksheets/{n}.xml": _format_sheet(rows) for n, rows in enumerate(sheets.values(), 1)},
    }
    with zipfile.ZipFile(name, "w") as archive:
        for member_name, content in parts.items():
            archive.writestr(member_name, content)
    return Path(name)


def _format_relationships(targets):
    entries = "".join(
        f'<Relationship Id="r{number}" Type="{_RELATIONSHIP_NAMESPACE}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets, 1)
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{entries}</Relationships>'


def _format_sheet(rows):
    body = "".join(f'<row r="{n}">{"".join(map(_format_cell, row))}</row>' for n, row in enumerate(rows, 1))
    return f'<worksheet xmlns="{_SPREADSHEET_NAMESPACE}"><sheetData>{body}</sheetData></worksheet>'


def _format_cell(value):
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return "<c/>" if value is None else f"<c><v>{value}</v></c>"
