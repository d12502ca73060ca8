#include "base/option_table.h"

enum {
    TRAIN = 1 << GT_TRAIN,
    DISTILL = 1 << GT_DISTILL,
    HARDEN = 1 << GT_HARDEN,
    RECORD = 1 << GT_RECORD,
    EVAL = 1 << GT_EVAL,
    PREDICT = 1 << GT_PREDICT,
    EXPORT = 1 << GT_EXPORT,
    SERVE = 1 << GT_SERVE,
    LEARN = TRAIN | DISTILL,
    RUN = LEARN | HARDEN,
    COPY = DISTILL | HARDEN,
    READ = COPY | PREDICT | EXPORT,
    PLAY = RUN | RECORD | EVAL | EXPORT,
    INCIDENTAL = GT_INCIDENTAL,
};

/* Seeds and counts stay exact as doubles, and so in JSON. */
#define LARGEST 9007199254740991.0

// clang-format off
#define ROW(field, commands, type, value, fallback, low, high, help) \
    {{#field, value, fallback, help, GROUP}, commands, type, offsetof(gt_settings, field), low, high}
#define INT(field, commands, ...) ROW(field, commands, GT_OPTION_INT, "N", __VA_ARGS__)
#define INT64(field, commands, ...) ROW(field, commands, GT_OPTION_INT64, "N", __VA_ARGS__)
#define REAL(field, commands, ...) ROW(field, commands, GT_OPTION_REAL, "X", __VA_ARGS__)
#define SWITCH(field, commands, help) ROW(field, commands, GT_OPTION_BOOL, NULL, "off", 0, 0, help)
#define ON_OFF(field, commands, fallback, help) \
    ROW(field, commands, GT_OPTION_BOOL, "off|on", fallback, 0, 0, help)
#define CHOICE(field, commands, choices, fallback, help) \
    ROW(field, commands, GT_OPTION_CHOICE, choices, fallback, 0, 0, help)
#define TEXT(field, commands, value, fallback, help) \
    ROW(field, commands, GT_OPTION_TEXT, value, fallback, 0, 0, help)

const gt_option gt_option_table[] = {
#define GROUP "Options"
    TEXT(policy, LEARN, "SPEC", "cdt",
         "sdt:4, cdt:2+3, cdt:2+3:k3, cdt:1+2+3, cdt:2/2+3, linear or mlp:64x64; "
         "cdt, sdt or mlp alone takes the task's shape"),
    TEXT(policy, HARDEN, "SPEC", NULL, "The tree to refit, if not the model's own"),
    INT64(seed, RUN, "0", 0, LARGEST, "Seed of the run"),
    INT64(steps, TRAIN, "1000000", 1, LARGEST, "Steps that PPO learns from, restarts included"),
    TEXT(out, RUN | INCIDENTAL, "DIR", NULL, "Run folder; the command makes one under runs/"),
    SWITCH(force, RUN | INCIDENTAL, "Replace the run in the folder"),
    SWITCH(resume, RUN | INCIDENTAL, "Finish the run in the folder, with its own settings"),
    TEXT(init, LEARN, "MODEL", NULL, "Start from this model's policy and normalisation"),
    CHOICE(preset, LEARN, "default|paper", "default", "paper takes the CDT paper's settings"),
    CHOICE(mode, LEARN, GT_MODES, "soft", "The reading in which a soft policy is chosen, scored and saved"),
    TEXT(env, HARDEN | EVAL | EXPORT, "ENV", NULL, "The task, if not the model's own"),
    INT(episodes, RUN | EVAL, "100", 1, 1e8, "Episodes to score on"),
    INT(episodes, RECORD, "100", 1, 1e8, "Episodes to record"),
    INT64(seed, RECORD, "0", 0, LARGEST, "Seed of the recording"),
    TEXT(out, RECORD, "FILE", NULL, "Table to write"),
    SWITCH(force, RECORD, "Replace the file"),
    INT64(seed, EVAL, "0", 0, LARGEST, "Episode i is seeded with this plus i"),
    CHOICE(to, EXPORT, "python|c|svg|dot", NULL, "What to write"),
    INT(episodes, EXPORT, "20", 0, 1e8, "Episodes to count a drawing's branches on; 0 is none"),
    TEXT(out, EXPORT, "FILE", NULL, "File to write, in place of standard output"),
    CHOICE(mode, EVAL | PREDICT | EXPORT, GT_MODES, NULL, "The reading, if not the model's own"),
    INT(threads, PLAY | INCIDENTAL, "0", 0, 256, "The most threads to use; 0 is one a core"),
    TEXT(bind, SERVE, "ADDRESS", "tcp://127.0.0.1:5555", "An ipc:// or loopback tcp:// address"),
    TEXT(allow, SERVE, "MODULES", NULL,
         "Modules that ids such as module:Env-v0 may name, with commas between"),
#undef GROUP
#define GROUP "Hardening"
    CHOICE(harden, RUN, GT_HARDEN_LEVELS, "axis",
           "Which conditions compare one name with one number: none stays soft, and oblique is hard with none"),
    CHOICE(goal, TRAIN | HARDEN, GT_GOALS, "return", "The best rules, or those truest to the teacher"),
    CHOICE(goal, DISTILL, GT_GOALS, "fidelity", "The best rules, or those truest to the teacher"),
    CHOICE(method, RUN, GT_METHODS, "refit", "naive keeps each gate's largest weight, and no more"),
    INT(max_conditions, RUN, "4096", 0, 4096, "The most conditions that the rules may have"),
    INT(max_numbers, RUN, "100000", 0, 100000, "The most coefficients and thresholds"),
    REAL(tolerance, RUN, "1", 0, 1e3,
         "What simpler rules may cost, in units of 0.3% of agreement or 5% of the returns' spread"),
    INT(refit_starts, RUN, "16", 1, 1024, "Starts of the refit"),
    INT(refit_updates, RUN, "8000", 10, 1e9, "Gradient steps of each"),
    INT(generations, RUN, "8", 0, 1e4, "Rounds in which the most faithful rules grow by a condition"),
    INT64(search_steps, RUN, "3000000", 0, LARGEST,
          "About how many steps to search and choose on; the default shrinks with a smaller --steps"),
    REAL(search_radius, RUN, "0.25", 1e-6, 10, "The search's first step, as a share of each sum's spread"),
    INT64(steps, HARDEN, "100000", 1, 2e9, "Steps of the teacher to refit on, in whole episodes"),
    REAL(noise, RUN, "0.3", 0, 1,
         "Chance of a random action in half of the teacher's steps, to see how it recovers"),
    REAL(validation_share, RUN, "0.1", 0, 0.5, "Share of the teacher's episodes to choose on"),
    REAL(test_share, RUN, "0.1", 0.001, 0.5, "Share of them held out for the accuracy"),
#undef GROUP
#define GROUP "Teacher"
    TEXT(teacher, COPY | RECORD, "T", NULL,
         "heuristic, a model, py:module:function or sb3:ALGO:FILE.zip"),
    TEXT(vecnormalize, COPY | RECORD, "FILE", NULL,
         "An sb3 teacher's VecNormalize file, if it is not beside it, or none"),
#undef GROUP
#define GROUP "Table"
    TEXT(demos, COPY, "FILE", NULL, "Table of demonstrations, in place of a teacher"),
    TEXT(data, EXPORT, "FILE", NULL, "Table to count a drawing's branches on, in place of episodes"),
    TEXT(id, COPY, "COLUMN", "episode", "The column that names each row's episode"),
    TEXT(action, COPY, "COLUMN", "action", "The column of actions"),
    TEXT(features, READ, "COLUMNS", NULL,
         "The observation's columns in order, with commas between"),
    TEXT(ignore, READ, "COLUMNS", NULL, "Columns to leave out, with commas between"),
    CHOICE(decimal, READ, "auto|point|comma", "auto", "The decimal mark"),
#undef GROUP
#define GROUP "Environment"
    CHOICE(backend, PLAY, "auto|native|gym", "auto",
           "auto takes the native task where there is one, else Gymnasium"),
    TEXT(connect, PLAY | INCIDENTAL, "ADDRESS", NULL,
         "Use a running server, or several with commas between"),
    INT(workers, PLAY | INCIDENTAL, "0", 0, 256,
        "Server processes to start; 0 is one a core, up to 4"),
    REAL(timeout, PLAY | INCIDENTAL, "60", 0.1, 1e6, "Seconds to wait for a server's answer"),
#undef GROUP
#define GROUP "Policy"
    CHOICE(normalize, TRAIN, "off|on|fixed", "on",
           "Scale observations by running statistics, or by fixed ones from a policy trained first"),
    CHOICE(normalize, DISTILL, "off|on", "on", "Scale observations by their mean and spread"),
    REAL(temperature, LEARN, "1", 1e-3, 1e3, "beta in a gate's sigmoid(beta * (w . x + b))"),
    REAL(split_penalty, LEARN, "0", 0, 1e3, "Pull of each gate towards an even split"),
    REAL(l1, LEARN, "0", 0, 1e3, "L1 penalty on gate weights, feature maps and layer weights"),
    CHOICE(activation, LEARN, GT_ACTIVATIONS, "tanh", "Hidden units of the MLP and the critic"),
#undef GROUP
#define GROUP "PPO"
    INT(restarts, TRAIN, "1", 1, 256, "Independent starts that share the steps"),
    INT(envs, TRAIN, "32", 1, 4096, "Environments that each start steps together"),
    INT(rollout, TRAIN, "128", 1, 1e6, "Steps of each environment between updates"),
    INT(minibatch, TRAIN, "256", 0, 1e8, "Samples in a gradient step; 0 is the whole rollout"),
    INT(epochs, TRAIN, "4", 1, 1e4, "Passes over each rollout"),
    REAL(learning_rate, TRAIN, "0.01", 0, 1e38, "Adam's rate for the policy"),
    REAL(critic_rate, TRAIN, "0.003", 0, 1e38, "Adam's rate for the critic"),
    ON_OFF(anneal, TRAIN, "on", "Lower both rates and the entropy bonus in a line to 0"),
    REAL(gamma, TRAIN, "0.99", 0, 1, "Discount"),
    REAL(gae_lambda, TRAIN, "0.95", 0, 1, "Lambda of the advantage estimate"),
    REAL(clip, TRAIN, "0.2", 1e-6, 1e3, "Clip range of the probability ratio"),
    REAL(entropy, TRAIN, "0.01", 0, 1e3, "Entropy bonus"),
    REAL(persistence, TRAIN, "0", 0, 1,
         "Chance that a step reuses the last step's sampling noise; falls to 0 by half-way"),
    REAL(max_grad_norm, TRAIN, "0.5", 0, 1e9, "Clip each gradient to this norm; 0 is off"),
    REAL(reward_scale, TRAIN, "0", 0, 1e38,
         "Multiply rewards by this; 0 divides by the running spread of the return"),
    ON_OFF(normalize_advantages, TRAIN, "on", "Standardise each rollout's advantages"),
    TEXT(critic, TRAIN, "WIDTHS", "32x32", "Hidden layers of the critic"),
    CHOICE(value_loss, TRAIN, "squared|smooth-l1", "squared", "Loss of the critic"),
    CHOICE(update_every, TRAIN, "rollout|episode", "rollout",
           "episode also ends a rollout with its episode, and needs --envs 1"),
    INT(max_episodes, TRAIN, "0", 0, 1e9, "Stop a start after this many episodes; 0 is no limit"),
    INT64(round_steps, TRAIN, "100000", 1, LARGEST,
          "Steps of a start between validations and checkpoints"),
    INT(validation_episodes, TRAIN, "32", 0, 1e6,
        "Episodes that choose among rounds and starts; 0 keeps the last policy"),
#undef GROUP
#define GROUP "Imitation"
    INT64(steps, DISTILL, "300000", 1, 2e9, "Steps of the teacher to collect, in whole episodes"),
    INT(demo_episodes, DISTILL, "0", 0, 1e7, "Episodes to collect in place of --steps; 0 is off"),
    CHOICE(labels, DISTILL, "auto|actions", "auto",
           "auto takes the teacher's probabilities where it has them"),
    INT(dagger, DISTILL, "0", 0, 1000,
        "Rounds in which the student acts and the teacher corrects, each half of --steps"),
    CHOICE(weighting, DISTILL, "none|viper", "none",
           "viper weighs a step by the spread of the teacher's Q-values or log-probabilities"),
    INT(restarts, DISTILL, "4", 1, 256, "Independent starts"),
    INT(minibatch, DISTILL, "1280", 1, 1e8, "Samples in a gradient step, rounded up to 64s"),
    INT(epochs, DISTILL, "10", 1, 1e6, "Passes over the training steps"),
    INT(min_updates, DISTILL, "20000", 0, 1e9, "Gradient steps to take at least, if that is more"),
    REAL(learning_rate, DISTILL, "0.03", 0, 1e38, "Adam's rate"),
    ON_OFF(anneal, DISTILL, "on", "Lower the rate in a line to 0"),
#undef GROUP
};
// clang-format on

const int gt_option_count = GT_COUNT(gt_option_table);
