"""The editor's tools. Each gets a menu entry, its key, and a button beside the eye."""

from iris_studio.gui.editor.tool import Tool
from iris_studio.gui.editor.tools.dragging import Adjust, Reshape, ShiftOrigin
from iris_studio.gui.editor.tools.drawing import DrawLimbus, DrawLowerLid, DrawPupil, DrawUpperLid
from iris_studio.gui.editor.tools.finding import FindFromClick

TOOLS: dict[str, type[Tool]] = {
    tool.name: tool
    for tool in (
        Adjust,
        Reshape,
        DrawPupil,
        DrawLimbus,
        DrawUpperLid,
        DrawLowerLid,
        ShiftOrigin,
        FindFromClick,
    )
}
