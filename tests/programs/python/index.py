"""A job in pure Python: parses records, indexes them and answers queries."""
import collections
import json
import random

random.seed(2)
words = [f"word{n}" for n in range(20_000)]
lines = [json.dumps({"id": n, "tag": f"tag{n % 50}", "text": " ".join(random.choices(words, k=8))})
         for n in range(200_000)]
records = [json.loads(line) for line in lines]
index = collections.defaultdict(list)
for record in records:
    for word in record["text"].split():
        index[word].append(record["id"])
print(sum(len(set(index[a]) & set(index[b])) for a, b in zip(random.choices(words, k=60_000), words * 3)))
