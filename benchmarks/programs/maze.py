def main():
    size = 300
    distance = {(0, 0): 0}
    frontier = [(0, 0)]
    while frontier:
        reached = []
        for x, y in frontier:
            for dx, dy in ((1, 0), (0, 1), (-1, 0), (0, -1)):
                nx, ny = x + dx, y + dy
                if 0 <= nx < size and 0 <= ny < size and (nx * 7 + ny * 13) % 11 and (nx, ny) not in distance:
                    distance[nx, ny] = distance[x, y] + 1
                    reached.append((nx, ny))
        frontier = reached
    return sum(distance.values())
