import math


def advance(bodies, dt):
    for i in range(len(bodies)):
        a = bodies[i]
        for j in range(i + 1, len(bodies)):
            b = bodies[j]
            dx, dy = a[0] - b[0], a[1] - b[1]
            square = dx * dx + dy * dy + 0.01
            pull = dt / (square * math.sqrt(square))
            a[2] -= dx * pull
            a[3] -= dy * pull
            b[2] += dx * pull
            b[3] += dy * pull
    for body in bodies:
        body[0] += dt * body[2]
        body[1] += dt * body[3]


def main():
    bodies = [[float(n % 5), float(n // 5), 0.0, 0.0] for n in range(20)]
    for _ in range(600):
        advance(bodies, 0.001)
    return round(bodies[0][0] * 1_000_000)
