#!/bin/sh
# Add the application in this folder to the user's desktop menu. Run it again after moving the folder.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data/applications" "$data/icons/hicolor/scalable/apps"
cp "$here/worldloom.svg" "$data/icons/hicolor/scalable/apps/"
program=$(printf '%s' "$here/worldloom" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
{
    grep -v '^Exec=' "$here/worldloom.desktop"
    printf 'Exec="%s" %%f\n' "$program"
} > "$data/applications/worldloom.desktop"
echo "Added $data/applications/worldloom.desktop"
