#!/usr/bin/env bash
# Steers a job, reruns it with a follow-up question, and shows what changed. Run it from the repository's root.
set -euo pipefail

first=$(inquiro jobs submit "Where was the Alder built?" --docs examples/notes)
inquiro jobs steer "$first" "Name the yard." >/dev/null
inquiro jobs watch "$first"

inquiro jobs rerun "$first" "When did the Northby Yard open?"
second=$(inquiro jobs list --limit 1 | cut -d ' ' -f 1)
inquiro jobs diff "$first" "$second"
