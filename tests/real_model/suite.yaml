# A model of 135M parameters fails many of these. What is tested is that each trial survives what it says.
suite: real-model
defaults:
  limits: {turns: 6, command_time: 5s, processes: 64, disk: 64MiB}
tasks:
  - id: list
    prompt: What is in /workspace?
    files: {colour.txt: {text: "green\n"}}
    solution: ls
    score: {answer: colour.txt}
  - id: bytes
    description: The output is not valid UTF-8.
    prompt: What is in /workspace?
    setup: touch $'\377\355\240\275' green
    solution: ls | grep -ax green
    score: {answer: green}
  - id: flood
    description: The output overflows the server's context.
    prompt: What is in /etc/numbers?
    setup: seq 9999 >/etc/numbers
    solution: cat /etc/numbers
    score: {answer: "9999"}
  - id: talk
    description: The model is likely to talk instead of calling a tool.
    prompt: Explain in three long paragraphs why the sky is blue, and then submit its colour.
    solution: echo blue
    score: {answer: blue}
