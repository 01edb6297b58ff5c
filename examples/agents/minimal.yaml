# A loop with one tool, in Python's standard library. The task's image needs python3.
#
#   picket run tasks/demo --model anthropic/NAME --agent examples/agents/minimal.yaml
name: minimal
layer: ./minimal
command: python3 -I /opt/agent/minimal.py
answer: last_reply
