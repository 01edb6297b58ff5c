"""What the mock API has each trial do, and what its commands must print. Every harness gets the same."""

from dataclasses import dataclass

PROMPT, ANSWER = "Take a note, read it back, and submit it.", "42"


@dataclass(frozen=True)
class Work:
    commands: tuple  # of (command, the first line that it prints)
    is_one_reply: bool = False  # the commands and the submission all come in one
    is_on_image: bool = True  # or on the host's programs, where picket has no folder to hand over to the agent
    text: str = ""  # beside each call

    @property
    def requests(self):
        return 1 if self.is_one_reply else len(self.commands) + 1

    @property
    def outputs(self):
        return [output for _, output in self.commands]


# The count is 1 only in a sandbox that no other trial has used.
THREE = Work((("echo 42 >>note; echo noted", "noted"), ("grep -c 42 note", "1"), ("cat note", "42")))
LIGHTEST = Work((("echo noted", "noted"),), is_one_reply=True, is_on_image=False)
# Long enough that the first of 2,000 trials is still at work when the last has started.
FIFTEEN = Work(THREE.commands + THREE.commands[1:] * 6)
# Each turn adds 1 kB of the model's text and 2 kB of output to the history.
LONG = Work(tuple((f"seq {n}000 {n}339", f"{n}000") for n in range(10, 60)), text="Now the next numbers. " * 45)
