# The sample team in one window. After `scratchpad up team.toml`, inside tmux: tmux source-file team.tmux
new-window -n team 'scratchpad relay attach lead'
split-window -h 'scratchpad relay attach api'
split-window -h 'scratchpad relay attach review'
select-layout even-horizontal
split-window -v -f -l 6 'scratchpad relay --watch'
select-pane -t '{top-left}'
