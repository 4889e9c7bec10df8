#!/bin/sh
# Puts the app in this folder into the user's menu, and lets it open .iris and .h5 files.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data/applications" "$data/mime/packages" "$data/icons/hicolor/scalable/apps"
program=$(printf '%s' "$here/iris-studio" | sed 's/[\\&|]/\\&/g')
sed "s|@PROGRAM@|$program|" "$here/iris-studio.desktop" > "$data/applications/iris-studio.desktop"
cp "$here/iris-studio.xml" "$data/mime/packages/"
cp "$here/iris-studio.svg" "$data/icons/hicolor/scalable/apps/"
if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$data/applications"; fi
echo "Iris Studio is in your menu."
