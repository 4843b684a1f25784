"""Haxball in plain Python, with no shortcut: the oracle that the kernel must equal bit for bit."""

import math
from types import SimpleNamespace

import numpy as np


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1]


def cross(a, b):
    return a[0] * b[1] - a[1] * b[0]


def length(a):
    return np.sqrt(dot(a, a))


def vector(*parts):
    return np.array(parts, np.float64)


def interact(a, b):
    return a.mask & b.group and b.mask & a.group


class SlowMatch:
    def __init__(self, stadium, red, blue, kickoff_team=0, rate_limit=(2, 0, 0)):
        self.stadium, self.kickoff_team, self.kickoff = stadium, kickoff_team, True
        self.min, self.rate, self.cap = *rate_limit[:2], rate_limit[1] * rate_limit[2]
        players = [
            stadium.player_disc(t, n) for t, count in enumerate((red, blue)) for n in range(count)
        ]
        self.discs = [SimpleNamespace(**vars(disc)) for disc in (*stadium.discs, *players)]
        for disc in self.discs:
            disc.p, disc.v, disc.w = (
                vector(*disc.pos),
                vector(*disc.speed),
                np.float64(disc.inv_mass),
            )
            disc.last = disc.cooldown = disc.credit = 0
        self.players = self.discs[len(stadium.discs) :]

    def motion(self):
        return np.array([[*disc.p, *disc.v] for disc in (self.discs[0], *self.players)])

    @np.errstate(all="ignore")
    def tick(self, inputs):
        """Returns the team that conceded, or None."""
        for player, keys in zip(self.players, inputs):
            self.control(player, int(keys))
        before = [disc.p for disc in self.discs]
        for disc in self.discs:
            disc.p, disc.v = disc.p + disc.v, disc.damping * (disc.v + disc.gravity)
        for index, disc in enumerate(self.discs):
            for other in self.discs[index + 1 :]:
                if interact(disc, other):
                    self.collide(disc, other)
            if disc.w != 0:
                self.meet_walls(disc)
        for joint in self.stadium.joints * 2:
            self.pull(joint, self.discs[joint.d0], self.discs[joint.d1])
        for player in self.players:
            player.mask = 39 | (8 << self.kickoff_team if self.kickoff else 0)
        if self.kickoff:
            self.kickoff = not dot(self.discs[0].v, self.discs[0].v) > 0
            return None
        for disc, old in zip(self.discs, before):
            for goal in self.stadium.goals if disc.group & 128 else ():
                g0, g1, p = vector(*goal.p0), vector(*goal.p1), disc.p
                between = (cross(g0 - p, old - p) > 0) != (cross(g1 - p, old - p) > 0)
                if between and (cross(p - g0, g1 - g0) > 0) != (cross(old - g0, g1 - g0) > 0):
                    return goal.team
        return None

    def control(self, player, keys):
        physics = self.stadium.player
        player.armed = bool(keys & 16) and (not player.last & 16 or player.armed)
        player.last = keys
        player.cooldown -= player.cooldown > 0
        player.credit += player.credit < self.cap
        if player.armed and player.cooldown <= 0 and player.credit >= 0:
            for disc in self.discs:
                s = disc.p - player.p
                in_reach = (length(s) - disc.radius) - player.radius < 4
                if disc is not player and disc.group & 64 and in_reach:
                    disc.v = disc.v + (s / length(s) * physics.kick_strength) * disc.w
                    player.v = player.v + (s / length(s) * -physics.kickback) * player.w
                    player.armed = False
            if not player.armed:
                player.cooldown, player.credit = self.min, player.credit - self.rate
        u = vector((keys >> 3 & 1) - (keys >> 2 & 1), (keys >> 1 & 1) - (keys & 1))
        u = u / math.sqrt(2) if u.all() else u
        player.v = player.v + u * (
            physics.kicking_acceleration if player.armed else physics.acceleration
        )
        player.damping = physics.kicking_damping if player.armed else physics.damping

    def collide(self, a, b):
        s, reach = a.p - b.p, a.radius + b.radius
        if 0 < dot(s, s) <= reach * reach:
            n, f, depth = s / length(s), a.w / (a.w + b.w), reach - length(s)
            a.p, b.p = a.p + n * (depth * f), b.p - n * (depth - depth * f)
            if (c := dot(n, a.v - b.v)) < 0:
                j = c * (a.bounce * b.bounce + 1)
                a.v, b.v = a.v - n * (f * j), b.v + n * (j - f * j)

    def meet_walls(self, disc):
        def push(shape, n, depth):
            disc.p = disc.p + n * depth
            if (c := dot(n, disc.v)) < 0:
                disc.v = disc.v - n * (c * (disc.bounce * shape.bounce + 1))

        for plane in self.stadium.planes:
            depth = (plane.dist - dot(plane.normal, disc.p)) + disc.radius
            if interact(disc, plane) and depth > 0:
                push(plane, vector(*plane.normal), depth)
        for segment in self.stadium.segments:
            if interact(disc, segment) and (found := self.beside(segment, disc.p)):
                n, d, bias = found
                if bias < 0 or (bias == 0 and d < 0):
                    n, d = -n, -d
                if not (bias and d < -abs(bias)) and d < disc.radius:
                    push(segment, n, disc.radius - d)
        for vertex in self.stadium.vertexes:
            s = disc.p - (vertex.x, vertex.y)
            if interact(disc, vertex) and 0 < dot(s, s) <= disc.radius * disc.radius:
                push(vertex, s / length(s), disc.radius - length(s))

    def beside(self, segment, p):
        ends = (self.stadium.vertexes[index] for index in (segment.v0, segment.v1))
        start, end = (vector(vertex.x, vertex.y) for vertex in ends)
        k, bias = segment.curve_factor, segment.bias
        if k is None:
            angle = segment.curve * 0.017453292519943295
            if angle < 0:
                angle, start, end, bias = -angle, end, start, -bias
            is_arc = 0.17435839227423353 < angle < 5.934119456780721
            k = 1 / math.tan(angle / 2) if is_arc else math.inf
        t = end - start
        if not math.isfinite(k):
            if dot(p - start, t) <= 0 or dot(p - end, t) >= 0:
                return None
            n = vector(t[1], -t[0]) / length(t)
            return n, dot(n, p - end), bias
        h = 0.5 * t
        centre = vector((start[0] + h[0]) - h[1] * k, (start[1] + h[1]) + h[0] * k)
        t0 = vector(centre[1] - start[1], start[0] - centre[0]) * (1 if k > 0 else -1)
        t1 = vector(end[1] - centre[1], centre[0] - end[0]) * (1 if k > 0 else -1)
        s = p - centre
        if (dot(t0, s) > 0 and dot(t1, s) > 0) != (k > 0) or length(s) == 0:
            return None
        return s / length(s), length(s) - length(start - centre), bias

    def pull(self, joint, a, b):
        s = a.p - b.p
        apart, f = length(s), a.w / (a.w + b.w)
        n, f = s / apart, 0.5 if np.isnan(f) else f
        if apart <= 0:
            return
        if joint.shortest >= joint.longest:
            target, side = joint.shortest, 0
        elif apart <= joint.shortest:
            target, side = joint.shortest, 1
        elif apart >= joint.longest:
            target, side = joint.longest, -1
        else:
            return
        gap = target - apart
        if math.isfinite(joint.strength):
            force = n * ((joint.strength * gap) * 0.5)
            a.v, b.v = a.v + force * a.w, b.v - force * b.w
            return
        a.p, b.p = a.p + (n * (gap * f)) * 0.5, b.p - (n * (gap - gap * f)) * 0.5
        if side * (c := dot(n, a.v - b.v)) <= 0:
            a.v, b.v = a.v - n * (f * c), b.v + n * (c - f * c)
