"""The editor's tools. Each gets a menu entry, its key, and a button beside the eye."""

from iris_studio.gui.editor.tool import Tool
from iris_studio.gui.editor.tools.dragging import Adjust, Reshape, ShiftOrigin
from iris_studio.gui.editor.tools.drawing import (
    DrawLimbus,
    DrawLowerLid,
    DrawPupil,
    DrawUpperLid,
    OutlineLimbus,
    OutlinePupil,
)
from iris_studio.gui.editor.tools.finding import FindFromClick
from iris_studio.gui.editor.tools.painting import Brush, CutPolygon, Eraser, Polygon, SmartBrush

TOOLS: dict[str, type[Tool]] = {
    tool.name: tool
    for tool in (
        Adjust,
        Reshape,
        DrawPupil,
        OutlinePupil,
        DrawLimbus,
        OutlineLimbus,
        DrawUpperLid,
        DrawLowerLid,
        ShiftOrigin,
        FindFromClick,
        Brush,
        SmartBrush,
        Eraser,
        Polygon,
        CutPolygon,
    )
}
