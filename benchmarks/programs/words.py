def main():
    lines = [" ".join(f"Word{(row * 31 + at * at) % 997}" for at in range(12)) for row in range(12_000)]
    counts = {}
    for line in lines:
        for word in line.lower().split():
            counts[word] = counts.get(word, 0) + 1
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return sum(len(word) * count for word, count in ranked[:100])
