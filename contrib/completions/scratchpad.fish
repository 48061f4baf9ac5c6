complete --keep-order --exclusive --command scratchpad --arguments "(SCRATCHPAD_COMPLETE=fish scratchpad -- (commandline --current-process --tokenize --cut-at-cursor) (commandline --current-token))"
