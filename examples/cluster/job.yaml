# One shard for each pod of a Kubernetes Indexed Job. It has never been run on a cluster.
# Supply an image with tightrope installed, and a volume that holds the suite and that all pods can write to.
# When the Job is complete, run `tightrope merge` on that volume.
apiVersion: batch/v1
kind: Job
metadata:
  name: evals
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 3
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: YOUR_IMAGE
          workingDir: /data
          command: [sh, -c]
          args:
            - |
              tightrope run --model vllm:Qwen/Qwen3-8B --base-url http://model-server:8000/v1 --suite prompts.jsonl \
                --shard "$JOB_COMPLETION_INDEX/8" --out "shards/$JOB_COMPLETION_INDEX" || test $? -eq 3
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: evals}
