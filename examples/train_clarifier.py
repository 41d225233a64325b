"""Train a small model to ask the question that reveals a customer's goal: GRPO with the DAPO loss.

It needs `pip install "langgraph-uq[distill]" trl`. A few steps show the loop; a useful clarifier takes thousands.
"""

import argparse
import random
import tempfile

import torch
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

from langgraph_uq import branching_reward, information_gain_reward

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GAPS = {"size": ["small", "medium", "large"], "color": ["olive", "navy", "amber"], "city": ["Oslo", "Lima", "Pune"]}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default=MODEL, help="the clarifier")
parser.add_argument("--draft", default=MODEL, help="the model that judges how much was revealed")
parser.add_argument("--steps", type=int, default=4)
parser.add_argument("--output", help="a folder for the trained adapter")
given = parser.parse_args()


def request(draw: random.Random) -> dict:
    """The customer leaves one thing out. The strict user tells it only to a question that names it."""
    goal = {field: draw.choice(values) for field, values in GAPS.items()}
    left_out = draw.choice(list(GAPS))
    told = ", ".join(f"{field} {value}" for field, value in goal.items() if field != left_out)
    prompt = (
        "A clerk needs the size, color and city of each order, and asks one short question.\n"
        "Customer: A hat, please: color red, city Rome.\nClerk: Which size do you want?\n"
        f"Customer: A coat, please: {told}.\nClerk:"
    )
    return {"prompt": prompt, "goal": goal}


with tempfile.TemporaryDirectory() as scratch:
    trainer = GRPOTrainer(
        model=given.model,
        reward_funcs=[information_gain_reward(given.draft), branching_reward()],
        train_dataset=Dataset.from_list([request(random.Random(seed)) for seed in range(64)]),
        peft_config=LoraConfig(r=8, target_modules="all-linear"),
        args=GRPOConfig(
            output_dir=scratch,
            loss_type="dapo",
            epsilon_high=0.28,
            reward_weights=[1.0, 0.02],
            num_generations=6,
            per_device_train_batch_size=6,
            max_completion_length=10,
            max_steps=given.steps,
            learning_rate=3e-4,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            bf16=False,
            use_cpu=not torch.cuda.is_available(),
        ),
    )
    trainer.train()
    if given.output:
        trainer.save_model(given.output)

for entry in trainer.state.log_history[:-1]:
    gain, size = entry["rewards/information_gain/mean"], entry["grad_norm"]
    print(f"step {entry['step']}: information gain {gain:+.3f} nats a token, gradient norm {size:.3f}")
