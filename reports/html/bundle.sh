#!/usr/bin/env bash
# Prints C++ that defines the page's text: its scripts, styles and libraries, and their licences.
# usage: bundle.sh ESBUILD NODE_MODULES MAIN_JS LICENCE...
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
# esbuild writes "</script" as "<\/script". Links are not followed, so that the output is the same
# wherever the packages lie.
NODE_PATH=$(realpath --no-symlinks "$2") "$1" "$3" --bundle --minify --preserve-symlinks \
  --target=es2022 --log-level=warning --outfile="$scratch/page.js"
shift 3

# The browser runs this one script, and fetches nothing at all.
digest=$(printf '%b' "$(sha256sum <"$scratch/page.js" | sed 's/ .*//; s/../\\x&/g')" | base64)
policy="default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-$digest'"

cat <<HTML
#include "reports/html/page.h"

const std::string_view heldmem::reports::kBeforeData = R"heldmem(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="$policy">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>heldmem</title>
<style>$(<"$scratch/page.css")</style>
</head>
<body>
<noscript>This report needs JavaScript. Save it, and open it in a browser.</noscript>
<script id="data" type="application/json">)heldmem";

const std::string_view heldmem::reports::kAfterData = R"heldmem(</script>
<script>$(<"$scratch/page.js")
</script>
<!-- This page includes these libraries.
$(for licence; do printf '\n== %s\n\n%s\n' "$(basename "$licence" .txt)" "$(<"$licence")"; done)
-->
</body>
</html>
)heldmem";
HTML
