"""The arrays that the kernel works on. Lengths are in pixels and times in ticks of 1/60 s."""

from typing import NamedTuple

from gym3x.kit.lanes import block_record, fields, record
from gym3x.types_np import Array

# What changes, a block of matches at a time. The int64 fields are lane sets.

DISC = block_record(
    [
        *fields("f8", "x y vx vy damping"),
        *fields("f8", "left right top bottom"),  # its safe box, inside which it touches no obstacle
        *fields("f8", "old_x old_y"),  # before this tick's move, for discs that score
    ],
    "outside_box",  # has left its safe box this tick, so it must be tested against obstacles
    "pushed",  # by another disc, since `outside_box` was worked out
    counts=("awake_ticks",),  # for the whole block; at 0 the disc sleeps, and is not moved
)
AWAKE_TICKS = 2  # what a move or a touch sets it to: the rest of this tick, and all the next
CROWD = block_record(  # three tables side by side; see `crowd`
    [
        *fields("f8", "x y"),  # of this disc's anchor
        *fields("i8", "square next"),  # that the anchor is in, and the next disc there
        *fields("i8", "head"),  # the first disc in this square
    ],
    counts=("marks",),  # of 64 contact tests
)
NOBODY = -1
MOTION = ("x", "y", "vx", "vy")
KEPT = block_record(fields("f8", "x y vx vy"))
PLAYER = block_record(
    [
        *fields("f8", "dx dy"),  # the direction held
        *fields("f8", "cooldown_ends credit_is_zero"),  # the kick rate limit, as two ticks
        *fields("f8", "shaping"),  # this step's reward besides goals, before it is paid
    ],
    "kick_held",
    "armed",  # the key is held, and has not yet kicked anything
    "touched",  # the ball, in this step
    "held_at_ending",  # `kick_held`, as it was when the last match ended
)
MATCH = block_record(
    [
        *fields("f8", "tick clock"),  # the clock runs only in open play, and only in a full match
        *fields("f8", "red_score blue_score"),
        *fields("f8", "phase_ends"),  # the tick of a kick-off's forfeit, or of a celebration's end
        *fields("f8", "step_ticks potential"),  # this step's length, and the shaping's start
        *fields("u8", "key draws"),
    ],
    "present",  # holds a match; the last block may not be full
    "kickoff",  # the ball has not moved yet
    "blue_kicks_off",
    "barrier",  # the kick-off barrier holds players back
    "celebrating",
    "red_ball",  # red touched it last
    "blue_ball",
    "paid",  # may have a reward, which the next step must clear
    "first",
    "to_restart",
    "waiting",  # sits out the next step
)

NO_ENDING, GOAL, FORFEIT, FULL_TIME, TIME_LIMIT, VOID = range(6)
ENDING = record(
    *fields("f8", "tick clock red_score blue_score"),
    *fields("?", "kickoff blue_kicks_off red_ball blue_ball"),
    ("cause", "i1"),
    ("wins", "i8", (2,)),  # each team's episodes since it was seeded, for the scoreboard
)

AT_KICKOFF, AT_RANDOM, AS_GIVEN = range(3)
START = record(("placing", "i8"), *fields("f8", "clock red_score blue_score"))

# What stays the same for every match.

BODY = record(
    *fields("f8", "x y vx vy damping"),  # at kick-off
    *fields("f8", "gravity_x gravity_y radius inv_mass bounce"),
    ("group", "i8"),
    ("mask", "i8"),
    ("is_player", "i8"),
    ("can_sleep", "i8"),  # nothing but a contact or a kick can set it moving
    ("is_in_crowd", "i8"),
    ("grids", "u8", (3,)),  # in open play, behind red's barrier, and behind blue's
)
CONTACT_TEST = record(
    ("disc", "u8"),
    ("other", "u8"),  # a later disc; or `disc` itself, for the obstacles from `start` to `stop`
    ("start", "u8"),
    ("stop", "u8"),
    ("next_if_asleep", "u8"),  # the next test that has a disc which never sleeps
    # The rest is for a pair.
    *fields("f8", "reach share rebound"),  # `share` is the first one's, of a push
    *fields("i8", "meets"),  # -1 if they collide in open play, so a lane set; or 0
    *fields("i8", "meets_behind_red meets_behind_blue"),  # the same, at that team's kick-off
    ("is_in_crowd", "i8"),
)
JOINT = record(("d0", "u8"), ("d1", "u8"), *fields("f8", "shortest longest strength"))
GOAL_LINE = record(*fields("f8", "x0 y0 x1 y1"), ("team", "i8"))
INPUT = record(*fields("f8", "dx dy"), ("kick", "i8"), ("afresh", "i8"))
REWARDS = ("goal", "concede", "touch", "ball_distance", "ball_to_goal", "progress", "possession")
RULES = record(
    *fields("f8", "acceleration damping kicking_acceleration kicking_damping"),
    *fields("f8", "kick_strength kickback kick_cooldown kick_cost most_credit"),
    *fields("f8", "max_ticks forfeit_ticks blue_kickoff_chance"),
    *fields("f8", "score_limit clock_limit celebration_ticks"),  # infinite for no limit
    *fields("f8", " ".join(REWARDS)),
    *fields("f8", "team_sharing progress_gamma"),
    *fields("f8", "red_goal_x red_goal_y blue_goal_x blue_goal_y"),
    *fields("f8", "position_scale"),
    *fields("f8", "grid_left grid_top cells_a_pixel"),
    *fields("f8", "crowd_radius squares_a_pixel"),  # the largest radius in the crowd
    ("fewest_ticks", "i8"),  # in a step
    ("most_ticks", "i8"),
    ("is_full_match", "i8"),
    ("is_shaped", "i8"),  # something besides goals is rewarded
    ("is_compact", "i8"),
    ("resets_all_discs", "i8"),
    ("matches", "i8"),
    ("red", "i8"),
    ("ob_size", "i8"),
    ("state_size", "i8"),  # 0 if no state is wanted
)


class Pitch(NamedTuple):
    """A stadium and two teams, as tables. Discs are numbered among those that can move."""

    bodies: Array
    contact_tests: Array
    pair_places: Array
    """[disc, disc]: where in `contact_tests` each pair is"""
    obstacles: Array
    cells: Array
    regions: Array
    nearby: Array
    joints: Array
    goals: Array
    kickable: Array
    scoring: Array
    spots: Array
    """The grid cells where a random start may put the ball, then red, then blue"""
    spot_edges: Array
    """[4]: where each of those three runs starts and stops"""


class MatchArrays(NamedTuple):
    """All that the kernel reads and writes."""

    rules: Array
    """RULES [1]"""
    pitch: Pitch
    inputs: Array
    """INPUT [team, action]"""
    columns: Array
    """[viewer, ball or player]: where that disc starts in the viewer's observation"""
    discs: Array
    """DISC [blocks, discs]: the ball first and the players last"""
    kept: Array
    """KEPT [blocks, discs]: lanes that left the step early, as they were then"""
    crowd: Array
    """CROWD [blocks, rows], with no rows unless there are very many discs"""
    players: Array
    """PLAYER [blocks, players]"""
    matches: Array
    """MATCH [blocks]"""
    starts: Array
    """START [matches]"""
    start_discs: Array
    """[matches, 1 + players, 4], for those that start AS_GIVEN"""
    actions: Array
    rew: Array
    first: Array
    endings: Array
    """ENDING [matches], current where `first` is"""
    final_ob: Array
    """Flat, like every output: all slots' observations, then all their states"""
