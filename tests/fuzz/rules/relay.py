# env: CartPole-v1
def policy(state, x, v, angle, spin):
    if 3 * angle + spin > 0.05:
        state = True
    elif 3 * angle + spin < -0.05:
        state = False
    if state:
        return (1, state)
    return 0, state
