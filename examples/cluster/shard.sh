#!/bin/bash
#SBATCH --array=0-7
# One shard for each task of a Slurm array. It has never been run on a cluster. Submit it, and then the merge:
#   job=$(sbatch --parsable shard.sh)
#   sbatch --dependency="afterok:$job" --wrap 'tightrope merge shards/* --out whole'
# A task that is run again resumes its folder.
# Status 3 means that some items are unscored. The shard can still be merged.
tightrope run --model vllm:Qwen/Qwen3-8B --base-url http://gpu-node:8000/v1 --suite prompts.jsonl \
  --shard "$SLURM_ARRAY_TASK_ID/8" --out "shards/$SLURM_ARRAY_TASK_ID" || test $? -eq 3
