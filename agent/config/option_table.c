#include "config/option_table.h"

enum {
    TRAIN = 1 << GT_TRAIN,
    DISTILL = 1 << GT_DISTILL,
    HARDEN = 1 << GT_HARDEN,
    RECORD = 1 << GT_RECORD,
    EVAL = 1 << GT_EVAL,
    COMPARE = 1 << GT_COMPARE,
    PREDICT = 1 << GT_PREDICT,
    EXPORT = 1 << GT_EXPORT,
    SERVE = 1 << GT_SERVE,
    SHOW = 1 << GT_SHOW,
    FIT = 1 << GT_FIT,
    SYNTH = 1 << GT_SYNTH,
    AUDIT = 1 << GT_AUDIT,
    EXPLAIN = 1 << GT_EXPLAIN,
    VERIFY = 1 << GT_VERIFY,
    REPORT = 1 << GT_REPORT,
    KEYGEN = 1 << GT_KEYGEN,
    STUDY = 1 << GT_STUDY,

    /* These are the sets of commands that share options. */
    LEARN = TRAIN | DISTILL, /* They train a soft policy for an environment. */
    RUN = LEARN | HARDEN,    /* They harden a policy for an environment. */
    COPY = DISTILL | HARDEN, /* They imitate a teacher or demonstrations. */
    FOLDER = RUN | FIT,      /* They write a run folder. */
    /* They read observations from a table. */
    READ = COPY | PREDICT | EXPORT | EXPLAIN,
    /* They open an environment. */
    PLAY = RUN | RECORD | EVAL | COMPARE | EXPORT | EXPLAIN,
    /* They open one, if only for its spaces. */
    OPEN = PLAY | VERIFY,
    /* They read a table of patients' visits. */
    VISITS = FIT | EVAL | PREDICT | AUDIT | EXPORT | SHOW | EXPLAIN,
    /* They have so few options that --help lists them all. */
    SMALL = PREDICT | SHOW | SERVE | SYNTH | AUDIT | REPORT | KEYGEN,

    INCIDENTAL = GT_INCIDENTAL,
    REPEATED = GT_REPEATED,
};

/* Up to 2^53 - 1, seeds and counts are exact as doubles, and so in JSON. */
#define MAX_EXACT 9007199254740991.0

/* The flags of a row are the commands that take it, and any of INCIDENTAL, REPEATED and COMMON().
 * COMMON() names the commands whose short --help lists the row, which must fit one screen. There,
 * STUDY stands for every study that takes the option. */
#define COMMON(commands) ((uint64_t)(commands) << 32)

// clang-format off
#define INFO(key, placeholder, initial, text, is_common) \
    {.name = (key), .value = (placeholder), .fallback = (initial), .help = (text), .group = GROUP, \
     .common = (is_common)}
#define ROW(key, field, flags, value_type, placeholder, initial, min, max, text) \
    {.info = INFO(key, placeholder, initial, text, false), \
     .common_info = INFO(key, placeholder, initial, text, true), \
     .commands = (unsigned)(flags), \
     .common_in = (unsigned)((uint64_t)(flags) >> 32) | ((unsigned)(flags) & SMALL), \
     .type = (value_type), .offset = offsetof(gt_settings, field), .low = (min), .high = (max)}

/* Each row is one of these. `field` is in gt_settings, and `initial` is the default, as text. */
#define INT(name, field, flags, initial, min, max, help) \
    ROW(name, field, flags, GT_OPTION_INT, "N", initial, min, max, help)
#define INT64(name, field, flags, initial, min, max, help) \
    ROW(name, field, flags, GT_OPTION_INT64, "N", initial, min, max, help)
#define REAL(name, field, flags, initial, min, max, help) \
    ROW(name, field, flags, GT_OPTION_REAL, "X", initial, min, max, help)
#define SWITCH(name, field, flags, help) \
    ROW(name, field, flags, GT_OPTION_BOOL, NULL, "off", 0, 0, help)
#define ON_OFF(name, field, flags, initial, help) \
    ROW(name, field, flags, GT_OPTION_BOOL, "off|on", initial, 0, 0, help)
#define CHOICE(name, field, flags, choices, initial, help) \
    ROW(name, field, flags, GT_OPTION_CHOICE, choices, initial, 0, 0, help)
#define TEXT(name, field, flags, placeholder, initial, help) \
    ROW(name, field, flags, GT_OPTION_TEXT, placeholder, initial, 0, 0, help)

const gt_option gt_option_table[] = {
#define GROUP "Options"
    TEXT("policy", policy.spec, LEARN | COMMON(LEARN | STUDY), "SPEC", "cdt",
         "Kind and shape: sdt:4, cdt:2+3, cdt:2+3:k3, cdt:1+2+3, cdt:2/2+3, linear, mlp:64x64, "
         "rdt:2, lstm:16. A kind alone picks a shape"),
    TEXT("policy", policy.spec, HARDEN, "SPEC", NULL,
         "Shape of the tree to refit, if not the model's"),
    TEXT("policy", policy.spec, FIT | COMMON(FIT | STUDY), "SPEC", "rdt:2",
         "rdt:2 (initial depth), sdt:3, linear, mlp:64x64 or lstm:64"),
    INT64("seed", seed, FOLDER | COMMON(FOLDER), "0", 0, MAX_EXACT, "Random seed"),
    INT64("steps", steps, TRAIN | COMMON(TRAIN | STUDY), "1000000", 1, MAX_EXACT,
          "Total environment steps of PPO, over all restarts"),
    TEXT("out", output.path, FOLDER | STUDY | INCIDENTAL | COMMON(FOLDER | STUDY), "DIR", NULL,
         "Run folder; by default a new one under runs/"),
    SWITCH("force", output.force, FOLDER | STUDY | INCIDENTAL | COMMON(FOLDER | STUDY),
           "Overwrite the run in the folder"),
    SWITCH("resume", output.resume, FOLDER | STUDY | INCIDENTAL | COMMON(LEARN | STUDY),
           "Continue the run in the folder, with its saved settings"),
    TEXT("init", policy.init, LEARN, "MODEL", NULL,
         "Start from this model's weights and observation normalisation"),
    TEXT("init", policy.init, FIT, "MODEL", NULL,
         "Start from this soft model, or from a guideline written as rules"),
    TEXT("define", policy.definitions, RUN | REPEATED, "NAME=EXPRESSION", NULL,
         "A feature of your own, computed from the observation; repeat it for several"),
    SWITCH("memory", policy.memory, LEARN,
           "Let the rules remember, where that helps; they then take and return a state"),
    TEXT("ignore", table.ignore, RUN, "NAMES", NULL,
         "Observations, or columns of --demos, to hide from the learner, separated by commas"),
    CHOICE("preset", preset, LEARN | FIT, "default|paper", "default",
           "paper uses the hyperparameters of the method's paper"),
    CHOICE("mode", inference.mode, LEARN | FIT, GT_MODES, "soft",
           "Inference mode in which the soft policy is selected, evaluated and saved"),
    TEXT("env", env.id,
         HARDEN | EVAL | EXPORT | EXPLAIN | REPORT | COMMON(HARDEN | EVAL | EXPORT | EXPLAIN),
         "ENV", NULL, "Environment id, if not the model's"),
    TEXT("sweep", sweep.arguments, COMPARE | REPEATED | COMMON(COMPARE), "NAME=X,Y,Z", NULL,
         "Values of an argument of the task; repeat it for a grid"),
    TEXT("observation_noise", sweep.noise, COMPARE | COMMON(COMPARE), "X,Y", NULL,
         "Levels of Gaussian noise, in standard deviations of each input"),
    TEXT("env", env.id, COMPARE | COMMON(COMPARE), "ENV", NULL,
         "Environment id, if not the first model's"),
    INT("episodes", episodes, RUN | EVAL | COMPARE | COMMON(TRAIN | HARDEN | EVAL | COMPARE), "100",
        1, 1e8, "Number of evaluation episodes"),
    TEXT("out", output.path, EVAL | COMMON(EVAL), "FILE", NULL,
         "CSV file to write, with a row for each episode"),
    TEXT("out", output.path, COMPARE | COMMON(COMPARE), "DIR", NULL,
         "Folder to write the rows, the episodes and the chart in"),
    SWITCH("force", output.force, EVAL | COMPARE, "Overwrite what -o wrote before"),
    INT("episodes", episodes, RECORD | COMMON(RECORD), "100", 1, 1e8,
        "Number of episodes to record"),
    INT64("seed", seed, RECORD | COMMON(RECORD), "0", 0, MAX_EXACT, "Random seed"),
    TEXT("out", output.path, RECORD | SYNTH | COMMON(RECORD), "FILE", NULL, "CSV file to write"),
    TEXT("out", output.path, AUDIT, "FILE", NULL, "CSV file to write, with a row for each visit"),
    SWITCH("force", output.force, RECORD | SYNTH | AUDIT | EXPLAIN | COMMON(RECORD | EXPLAIN),
           "Overwrite the file"),
    INT64("seed", seed, EVAL | COMPARE | EXPLAIN | COMMON(EVAL | COMPARE), "0", 0, MAX_EXACT,
          "Episode i is reset with this seed plus i"),
    CHOICE("to", export_format, EXPORT | COMMON(EXPORT), "python|c|svg|dot|onnx", NULL,
           "Output format"),
    CHOICE("dtype", export_dtype, EXPORT, GT_DTYPES, NULL,
           "Type of the observation in ONNX, if not float32 (float64 for a model of visits)"),
    INT("episodes", episodes, EXPORT | COMMON(EXPORT), "20", 0, 1e8,
        "Episodes for a diagram's branch counts; 0 leaves them out"),
    TEXT("out", output.path, EXPORT | COMMON(EXPORT), "FILE", NULL,
         "File to write, instead of standard output"),
    CHOICE("mode", inference.mode,
           EVAL | PREDICT | AUDIT | EXPLAIN | EXPORT | COMMON(EVAL | EXPLAIN | EXPORT),
           GT_MODES, NULL, "Inference mode, if not the model's"),
    INT("threads", threads, PLAY | STUDY | FIT | INCIDENTAL | COMMON(STUDY), "0", 0, 256,
        "Maximum number of threads; 0 is one per core"),
    INT64("seed", seed, SYNTH, "0", 0, MAX_EXACT, "Random seed"),
    INT("patients", synth.patients, SYNTH, "1000", 1, 1e8, "Number of patients to simulate"),
    INT("visits", synth.visits, SYNTH, "9", 1, 1e8, "Number of visits per patient"),
    TEXT("by", table.cohort_column, AUDIT, "COLUMN", NULL,
         "Group patients into cohorts by their first value in this column"),
    REAL("confidence", audit.confidence, AUDIT, "0.9", 0.5, 1,
         "Flag a visit as anomalous if the model gives another action this probability"),
    TEXT("what_if", audit.what_if, AUDIT, "CHANGES", NULL,
         "Also predict each visit with changed values: lactate=4,ward=icu"),
    SWITCH("words", words, SHOW, "Give the rules in plain sentences"),
    TEXT("patient", visit.patient, SHOW | EXPORT | COMMON(EXPORT), "ID", NULL,
         "Give the soft tree at one visit of this patient in --data"),
    INT("visit", visit.number, SHOW | EXPORT | EXPLAIN | COMMON(EXPORT | EXPLAIN), "1", 1, 1e9,
        "Which visit of that patient, counted from 1"),
    CHOICE("thresholds", inference.thresholds, SHOW | EXPORT, "history|expected", "expected",
           "Fold only the history into the thresholds of that visit's tree, or the expected "
           "observations too"),
    CHOICE("thresholds", inference.thresholds, EVAL | PREDICT, "history|expected", NULL,
           "Decide each visit with an axis-aligned tree whose thresholds absorb the history, or "
           "the expected observations too"),
    REAL("prune", visit.prune, SHOW | EXPORT, "0.05", 0, 0.5,
         "Hide branches of that tree with a smaller share of visits"),
    INT("episodes", episodes, EXPLAIN | COMMON(EXPLAIN), "20", 1, 1e6,
        "Episodes to explain, and for permutation importance"),
    TEXT("at", explain.at, EXPLAIN | COMMON(EXPLAIN), "NUMBERS", NULL,
         "Explain the action for this observation, separated by commas"),
    TEXT("patient", visit.patient, EXPLAIN | COMMON(EXPLAIN), "ID", NULL,
         "Explain the action at one visit of this patient"),
    TEXT("out", output.path, EXPLAIN | COMMON(EXPLAIN), "FILE", NULL,
         "CSV file to write, with the feature importances at each state"),
    CHOICE("importance_units", explain.importance_units, EXPLAIN, "spreads|raw", "spreads",
           "Importance per standard deviation of a feature (spreads), or per unit of it (raw)"),
    SWITCH("signs", explain.signs, EXPLAIN | COMMON(EXPLAIN),
           "Report signed importances instead of absolute values"),
    TEXT("given", verify.given, VERIFY | REPEATED | COMMON(VERIFY), "TEST", NULL,
         "Consider only the inputs that pass this test; repeat it for several"),
    TEXT("then", verify.then, VERIFY | REPEATED | COMMON(VERIFY), "TEST", NULL,
         "The property to prove: a test of the arguments and action"),
    TEXT("same_as", verify.same_as, VERIFY | COMMON(VERIFY), "MODEL", NULL,
         "Prove instead that these other rules act alike"),
    REAL("time_limit", verify.time_limit, VERIFY | COMMON(VERIFY), "30", 0.001, 1e6,
         "Seconds after which the answer is unknown, with exit status 3"),
    TEXT("env", env.id, VERIFY | COMMON(VERIFY), "ENV", NULL,
         "Environment whose bounds the inputs keep to, if not the model's"),
    TEXT("bind", server.bind, SERVE, "ADDRESS", "tcp://127.0.0.1:5555",
         "An ipc:// or tcp:// address; any but loopback needs --key and --clients"),
    TEXT("key", server.key, SERVE, "FILE", NULL, "The server's secret key, from keygen"),
    TEXT("clients", server.clients, SERVE, "FILES", NULL,
         "Public keys of the clients to admit, separated by commas"),
    TEXT("out", output.path, KEYGEN, "NAME", NULL,
         "Write the secret key to NAME.key and the public key to NAME.pub"),
    TEXT("allow", server.allow, SERVE, "MODULES", NULL,
         "What clients may use, separated by commas: modules, wrappers as module:function, and "
         "arguments as name="),
#undef GROUP

#define GROUP "Study"
    TEXT("seeds", study.seeds, STUDY | COMMON(STUDY), "LIST", "0-9",
         "Seeds to run for each setting, as in 0-9 or 1,5,10-19"),
    TEXT("vary", study.vary, STUDY | REPEATED | COMMON(STUDY), "NAME=A,B", NULL,
         "Run each of these values of an option; repeat it for a grid"),
    REAL("solved", study.solved, STUDY | INCIDENTAL, "0", -1e300, 1e300,
         "The score that counts as solved; if not set, Gymnasium's reward_threshold, unless the "
         "task is changed"),
    TEXT("shard", study.shard, STUDY | INCIDENTAL, "I/N", NULL,
         "Do only every Nth run, as job I of a job array"),
    TEXT("scheduler", study.scheduler, STUDY | INCIDENTAL, "ADDRESS", NULL,
         "Run on the workers of this Dask scheduler"),
#undef GROUP

#define GROUP "Hardening"
    CHOICE("harden", harden.level, RUN | COMMON(HARDEN), GT_HARDEN_LEVELS, "formula",
           "Make a short formula, or a tree that may test sums, or one whose features, decisions or "
           "all conditions test one variable"),
    CHOICE("harden", harden.level, FIT, GT_TREE_LEVELS, "axis",
           "none stays soft, and any other value gives a state machine"),
    CHOICE("goal", harden.goal, TRAIN | HARDEN | COMMON(HARDEN), GT_GOALS, "return",
           "Maximise return, or fidelity to the teacher"),
    CHOICE("goal", harden.goal, DISTILL | COMMON(DISTILL), GT_GOALS, "fidelity",
           "Maximise return, or fidelity to the teacher"),
    SWITCH("stable", harden.stable, DISTILL,
           "Has no effect, since the default gives similar rules from any seed"),
    CHOICE("method", harden.method, RUN, GT_METHODS, "refit",
           "refit trains the rules again; naive only keeps each gate's largest weight"),
    INT("max_conditions", harden.max_conditions, RUN | COMMON(RUN | STUDY), "4096", 0, 4096,
        "Maximum number of conditions in the rules"),
    INT("max_conditions", harden.max_conditions, FIT | COMMON(FIT | STUDY), "20", 0, 127,
        "Maximum number of conditions, tests of the state included"),
    REAL("tolerance", harden.tolerance, FIT, "1", 0, 1e6,
         "Log-likelihood that a condition must gain, in multiples of 4"),
    REAL("blend", harden.blend, FIT, "0.7", 0, 1,
         "Weight of the soft model's prediction in the rules' targets; the rest is the recorded "
         "action"),
    INT("refit_starts", harden.refit_starts, FIT, "4", 1, 1024,
        "Number of restarts of the search for rules"),
    INT("generations", harden.generations, FIT, "6", 0, 1e4,
        "Rounds in which each restart prunes a branch and grows again"),
    INT("max_numbers", harden.max_numbers, RUN, "100000", 0, 100000,
        "Maximum number of coefficients and thresholds in the rules"),
    REAL("tolerance", harden.tolerance, RUN, "1", 0, 1e3,
         "Loss to accept for simpler rules, in multiples of 0.3% accuracy or of 5% of the "
         "return's standard deviation; in a formula, each term must earn 0.3 of that"),
    INT("refit_starts", harden.refit_starts, RUN, "16", 1, 1024,
        "Number of restarts when refitting the rules"),
    INT("refit_updates", harden.refit_updates, RUN, "8000", 10, 1e9,
        "Gradient steps per restart of the refit"),
    INT("generations", harden.generations, RUN, "8", 0, 1e4,
        "Rounds in which the most accurate rules grow by one condition"),
    INT64("search_steps", harden.search_steps, RUN, "3000000", 0, MAX_EXACT,
          "Approximate environment steps for searching and selecting rules; the default shrinks "
          "with a smaller --steps"),
    INT("finalists", harden.finalists, RUN, "3", 1, 1024,
        "Number of candidates that enter the search for a higher return"),
    REAL("search_radius", harden.search_radius, RUN, "0.25", 1e-6, 10,
         "Initial step size of that search, in standard deviations of each weighted sum"),
    REAL("search_failures", harden.search_failures, RUN, "0", 0, 1,
         "Fraction of the search's episodes that are picked because the rules do badly on them"),
    INT64("steps", steps, HARDEN, "100000", 1, 2e9,
          "Teacher steps to refit on, rounded to whole episodes"),
    REAL("noise", dataset.noise, RUN, "0.3", 0, 1,
         "Probability of a random action in half of the teacher's steps, to show how it recovers"),
    REAL("validation_share", dataset.validation_share, RUN, "0.1", 0, 0.5,
         "Fraction of the teacher's episodes used for validation"),
    REAL("test_share", dataset.test_share, RUN, "0.1", 0.001, 0.5,
         "Fraction of the teacher's episodes held out to test accuracy"),
#undef GROUP

#define GROUP "Teacher"
    TEXT("teacher", teacher.name,
         COPY | RECORD | EVAL | EXPLAIN | COMMON(COPY | RECORD | EVAL | EXPLAIN | STUDY), "T", NULL,
         "Expert: heuristic, a model, py:module:name, sb3:ALGO:FILE or onnx:FILE"),
    TEXT("vecnormalize", teacher.vecnormalize,
         COPY | RECORD | EVAL | COMPARE | EXPLAIN | COMMON(RECORD), "FILE", NULL,
         "VecNormalize file of an sb3 teacher, if not next to it, or none"),
#undef GROUP

#define GROUP "Table"
    TEXT("demos", table.demos, COPY | COMMON(COPY | STUDY), "FILE", NULL,
         "Table of demonstrations to use instead of a teacher"),
    TEXT("data", table.data, EXPORT | COMMON(EXPORT), "FILE", NULL,
         "Table for a diagram's branch counts, instead of episodes"),
    TEXT("data", table.data, EVAL | COMMON(EVAL), "FILE", NULL,
         "Table of recorded actions to evaluate on, instead of episodes"),
    TEXT("data", table.data, EXPLAIN | COMMON(EXPLAIN), "FILE", NULL,
         "Table of observations to explain, instead of the model's episodes"),
    TEXT("data", table.data, REPORT, "FILE", NULL, "The run's table, if it has moved"),
    TEXT("data", table.data, HARDEN | SHOW | COMMON(HARDEN), "FILE", NULL,
         "Table of visits, for a model from fit"),
    TEXT("id", table.id, VISITS | COMMON(FIT | EVAL | STUDY), "COLUMN", NULL,
         "Column of patient ids; by default the model's, or id"),
    TEXT("time", table.time, VISITS | HARDEN | COMMON(FIT | EVAL | STUDY), "COLUMN", NULL,
         "Column of times or dates; by default the model's, or time"),
    TEXT("action", table.action, VISITS | COMMON(FIT | EVAL | STUDY), "COLUMN", NULL,
         "Column of actions; by default the model's, or action"),
    CHOICE("dates", table.dates, VISITS | HARDEN, "auto|dmy|mdy|ymd", "auto",
           "Order of day, month and year in a date like 01/02/03"),
    TEXT("missing", table.missing, VISITS | HARDEN, "TOKENS", NULL,
         "More words for not measured, which the model keeps: ND,-999,pulse=0"),
    CHOICE("duplicates", table.duplicates, VISITS | HARDEN, "refuse|last|mean|keep", NULL,
           "What to do with a patient's rows of one time, if not as the model did"),
    SWITCH("ids", table.writes_ids, PREDICT, "Start each row with the visit's patient and time"),
    CHOICE("action_type", table.action_type, FIT, "auto|named|continuous", "auto",
           "auto treats more than 10 distinct numbers as a continuous action, such as a dose"),
    TEXT("actions", table.actions, FIT | COMMON(FIT), "NAMES", NULL,
         "The actions in order, separated by commas; the first means no action"),
    TEXT("categories", table.categories, FIT | COMMON(FIT), "COLUMNS", NULL,
         "Numeric columns to treat as categorical, separated by commas"),
    ON_OFF("previous_action", table.previous_action, FIT, "on",
           "Use the previous action as a feature"),
    SWITCH("trends", table.trends, FIT | COMMON(FIT),
           "Add named history inputs, such as lactate_change"),
    SWITCH("sums", table.sums, FIT,
           "Use cumulative sums of the columns and of the action as features"),
    TEXT("id", table.id, COPY, "COLUMN", "episode", "Column of episode ids"),
    TEXT("action", table.action, COPY, "COLUMN", "action", "Column of actions"),
    TEXT("features", table.features, READ | FIT, "COLUMNS", NULL,
         "Observation columns in order, separated by commas"),
    TEXT("ignore", table.ignore, (READ & ~COPY) | FIT | COMMON(FIT), "COLUMNS", NULL,
         "Columns to ignore, separated by commas"),
    CHOICE("decimal", table.decimal, READ | VISITS, "auto|point|comma", "auto",
           "Decimal separator"),
#undef GROUP

#define GROUP "Environment"
    CHOICE("backend", env.backend, OPEN | COMMON(TRAIN | RECORD | EVAL | COMPARE),
           "auto|native|gym", "auto",
           "auto uses the built-in C task if there is one, else Gymnasium"),
    TEXT("env_arg", env.arguments, OPEN | REPEATED | COMMON(TRAIN | RECORD | EVAL | COMPARE),
         "NAME=VALUE", NULL,
         "Keyword argument for gymnasium.make(): a Python literal, or text"),
    TEXT("wrapper", env.wrappers, OPEN | REPORT | REPEATED | COMMON(RECORD),
         "MODULE:FUNCTION", NULL,
         "Function that wraps the environment; repeat it for several, in order"),
    INT("max_episode_steps", env.max_episode_steps, PLAY | COMMON(RECORD | EVAL | COMPARE), "0", 0,
        100000, "Truncate episodes at this length; 0 keeps the task's limit"),
    TEXT("feature_names", env.feature_names, PLAY & ~EXPORT, "NAMES", NULL,
         "Names of the observation's features, separated by commas"),
    TEXT("connect", bridge.connect, OPEN | INCIDENTAL, "ADDRESS", NULL,
         "Addresses of running servers to use, separated by commas"),
    TEXT("key", bridge.key, OPEN | INCIDENTAL, "FILE", NULL,
         "This client's secret key, for a server that has a key"),
    TEXT("server_key", bridge.server_key, OPEN | INCIDENTAL, "FILE", NULL,
         "That server's public key"),
    INT("workers", bridge.workers, PLAY | INCIDENTAL, "0", 0, 256,
        "Number of server processes to start; 0 is one per core, up to 4"),
    REAL("timeout", bridge.timeout, OPEN | INCIDENTAL, "60", 0.1, 1e6,
         "Seconds to wait for a server's reply"),
    TEXT("pickled", bridge.pickled, OPEN | INCIDENTAL, "FILE", NULL,
         "Pickled environment and teacher that the Python API passes to its servers; loading it "
         "runs code"),
#undef GROUP

#define GROUP "Policy"
    CHOICE("tabular", policy.tabular, TRAIN, "auto|on|off", "auto",
           "Learn a table from counted transitions in place of PPO; auto does so if all "
           "observations and actions are discrete, and no option asks for a soft policy or PPO"),
    CHOICE("normalize", policy.normalize, TRAIN, "off|on|fixed", "on",
           "Normalise observations with running statistics (on), or with fixed ones from a "
           "preliminary run (fixed)"),
    CHOICE("normalize", policy.normalize, DISTILL, "off|on", "on",
           "Normalise observations by their mean and standard deviation"),
    REAL("temperature", policy.temperature, LEARN, "1", 1e-3, 1e3,
         "Inverse temperature: beta in a gate's sigmoid(beta * (w . x + b))"),
    REAL("split_penalty", policy.split_penalty, LEARN, "0", 0, 1e3,
         "Weight of the penalty on gates that split the batch unevenly"),
    REAL("l1", policy.l1, LEARN, "0", 0, 1e3,
         "L1 penalty on the weights of gates, feature maps and layers"),
    CHOICE("activation", policy.activation, LEARN, GT_ACTIVATIONS, "tanh",
           "Activation function of the MLP policy and of the critic"),
#undef GROUP

#define GROUP "PPO"
    INT("restarts", ppo.restarts, TRAIN, "1", 1, 256,
        "Number of independent restarts, which share --steps"),
    INT("envs", ppo.envs, TRAIN, "32", 1, 4096,
        "Number of parallel environments per restart (n_envs)"),
    INT("rollout", ppo.rollout, TRAIN, "128", 1, 1e6,
        "Steps per environment between updates (n_steps)"),
    INT("minibatch", ppo.minibatch, TRAIN, "256", 0, 1e8,
        "Minibatch size (batch_size); 0 is the whole rollout"),
    INT("epochs", ppo.epochs, TRAIN, "4", 1, 1e4, "Epochs over each rollout (n_epochs)"),
    REAL("learning_rate", ppo.learning_rate, TRAIN | COMMON(TRAIN), "0.01", 0, 1e38,
         "Adam learning rate of the policy"),
    REAL("critic_rate", ppo.critic_rate, TRAIN, "0.003", 0, 1e38,
         "Adam learning rate of the critic"),
    ON_OFF("anneal", ppo.anneal, TRAIN, "on",
           "Decay both learning rates and the entropy coefficient linearly to 0"),
    REAL("gamma", ppo.gamma, TRAIN | COMMON(TRAIN), "0.99", 0, 1, "Discount factor"),
    REAL("gae_lambda", ppo.gae_lambda, TRAIN, "0.95", 0, 1,
         "Lambda of generalised advantage estimation"),
    REAL("clip", ppo.clip, TRAIN, "0.2", 1e-6, 1e3,
         "Clip range of the probability ratio (clip_range)"),
    REAL("entropy", ppo.entropy, TRAIN, "0.01", 0, 1e3, "Entropy coefficient (ent_coef)"),
    REAL("exploration", ppo.exploration, TRAIN, "0.6", 1e-3, 10,
         "Initial standard deviation of continuous actions, as a fraction of (high - low) / 2; it "
         "decays to a quarter of that, times a factor that is learnt for each action"),
    REAL("persistence", ppo.persistence, TRAIN, "0", 0, 1,
         "Probability of reusing the previous step's exploration noise; it decays to 0 halfway "
         "through training"),
    REAL("max_grad_norm", ppo.max_grad_norm, TRAIN, "0.5", 0, 1e9,
         "Maximum gradient norm; 0 turns clipping off"),
    REAL("reward_scale", ppo.reward_scale, TRAIN, "0", 0, 1e38,
         "Multiply rewards by this; 0 divides them by the running standard deviation of the "
         "discounted return"),
    ON_OFF("normalize_advantages", ppo.normalize_advantages, TRAIN, "on",
           "Normalise the advantages of each rollout"),
    TEXT("critic", ppo.critic, TRAIN, "WIDTHS", "32x32", "Hidden layer sizes of the critic"),
    CHOICE("value_loss", ppo.value_loss, TRAIN, "squared|smooth-l1", "squared",
           "Loss function of the critic"),
    CHOICE("update_every", ppo.update_every, TRAIN, "rollout|episode", "rollout",
           "episode also ends a rollout when its episode ends, and needs --envs 1"),
    INT("max_episodes", ppo.max_episodes, TRAIN, "0", 0, 1e9,
        "Stop each restart after this many episodes; 0 is no limit"),
    INT64("round_steps", ppo.round_steps, TRAIN, "100000", 1, MAX_EXACT,
          "Steps of a restart between validations and checkpoints"),
    INT("patience", ppo.patience, TRAIN, "0", 0, 1e9,
        "End a restart after this many rounds without a better return, or once it survives "
        "every episode; 0 is never. Without --steps, it is half of the rounds, and at least 6"),
    INT("validation_episodes", ppo.validation_episodes, TRAIN, "32", 0, 1e6,
        "Validation episodes for selecting the best checkpoint and restart; 0 keeps the last "
        "policy"),
#undef GROUP

#define GROUP "Imitation"
    INT64("steps", steps, DISTILL | COMMON(DISTILL | STUDY), "300000", 1, 2e9,
          "Teacher steps to collect, rounded to whole episodes"),
    INT("demo_episodes", imitation.demo_episodes, DISTILL, "0", 0, 1e7,
        "Teacher episodes to collect instead of --steps; 0 is off"),
    CHOICE("labels", imitation.labels, DISTILL, "auto|actions", "auto",
           "auto learns the teacher's action probabilities if it has them; actions learns only "
           "its actions"),
    INT("dagger", imitation.dagger, DISTILL | COMMON(DISTILL), "0", 0, 1000,
        "Number of DAgger rounds, each of half of --steps"),
    CHOICE("weighting", imitation.weighting, DISTILL, "none|viper", "none",
           "viper weights each step by the range of the teacher's Q-values or log-probabilities"),
    INT("restarts", imitation.restarts, DISTILL, "4", 1, 256, "Number of independent restarts"),
    INT("minibatch", imitation.minibatch, DISTILL, "1280", 1, 1e8,
        "Minibatch size, rounded up to a multiple of 64"),
    INT("epochs", imitation.epochs, DISTILL, "10", 1, 1e6, "Epochs over the training data"),
    INT("min_updates", imitation.min_updates, DISTILL, "20000", 0, 1e9,
        "Minimum number of gradient steps, even if that takes more epochs"),
    REAL("learning_rate", imitation.learning_rate, DISTILL, "0.03", 0, 1e38, "Adam learning rate"),
    ON_OFF("anneal", imitation.anneal, DISTILL, "on", "Decay the learning rate linearly to 0"),
#undef GROUP

#define GROUP "Recurrent tree"
    CHOICE("history", policy.history, FIT, "none|rnn+dt|rdt+dt|rdt", "rdt",
           "What computes the history (the hidden state): nothing, an RNN, a second tree, or the "
           "tree itself"),
    CHOICE("recurrence", policy.recurrence, FIT, GT_RECURRENCES, "tanh",
           "How a leaf updates the history: equations 11 to 17 of the POETREE paper"),
    CHOICE("recurrence", policy.recurrence, LEARN, GT_RECURRENCES, "matrix+input",
           "How a leaf of rdt updates the history: equations 11 to 17 of the POETREE paper"),
    INT("units", policy.units, FIT, "4", 1, 64, "Size of the history vector"),
    INT("units", policy.units, LEARN, "8", 1, 64, "Size of the history vector of rdt"),
    CHOICE("gates", policy.gates, FIT, GT_GATE_KINDS, "oblique",
           "oblique gates test a weighted sum; and gates are a soft AND of axis-aligned "
           "thresholds"),
    CHOICE("action_loss", fit.action_loss, FIT, "mixture|leaves|likeliest", "mixture",
           "Take the action loss on the mixture of the leaves, on each leaf weighted by its "
           "probability, or on the most probable leaf"),
    REAL("leaf_loss", policy.leaf_loss, FIT, "0.02", 0, 1e3,
         "Weight of each leaf's own action loss beside the mixture's, which keeps leaves from "
         "saturating"),
    CHOICE("forecast", policy.forecast, FIT, GT_FORECASTS, "change",
           "What a leaf predicts of the next observation: its value, as in the paper, or its change "
           "from the present one"),
    REAL("evolution", policy.evolution, FIT, "0.001", 0, 1e3,
         "Weight of the loss for predicting the next observation"),
    REAL("consistency", policy.consistency, FIT, "0.001", 0, 1e3,
         "Weight of the loss for acting differently on the predicted and the real observation"),
    REAL("split_penalty", policy.split_penalty, FIT, "0", 0, 1e3,
         "Weight of the penalty on gates that split the batch unevenly"),
    REAL("l1", policy.l1, FIT, "0", 0, 1e3, "L1 penalty on the weights"),
    REAL("weight_decay", fit.weight_decay, FIT, "5", 0, 1e9,
         "L2 penalty: adds this / 2 times the squared weights to the loss summed over all visits"),
    CHOICE("growth", fit.growth, FIT, "off|local|global", "global",
           "After adding a split, train only its parameters (local) or all parameters (global)"),
    INT("splits", fit.splits, FIT, "6", 0, 1e4, "Maximum number of splits to try on each tree"),
    INT("max_depth", fit.max_depth, FIT, "5", 1, 7, "Maximum depth to grow to"),
    REAL("prune", fit.prune, FIT, "0.002", 0, 0.5,
         "After growth, prune branches that get less than this fraction of visits"),
#undef GROUP

#define GROUP "Fitting"
    TEXT("folds", dataset.folds, FIT | COMMON(FIT | STUDY), "N|FILE", NULL,
         "Cross-validate by patient: number of folds, or a table of id and fold"),
    REAL("test_share", dataset.test_share, FIT, "0.2", 0, 0.9,
         "Fraction of patients held out for testing, without --folds"),
    REAL("validation_share", dataset.validation_share, FIT, "0.15", 0, 0.5,
         "Fraction of the remaining patients used for early stopping and model selection"),
    ON_OFF("baselines", fit.baselines, FIT, "on",
           "Also evaluate baselines: the previous action, past actions and time, logistic "
           "regression, a static tree and an LSTM"),
    INT("restarts", fit.restarts, FIT, "4", 1, 256, "Number of independent restarts"),
    INT("minibatch", fit.minibatch, FIT, "256", 1, 1e8, "Minibatch size, in patients"),
    INT("updates", fit.updates, FIT, "1500", 0, 1e9,
        "Maximum number of gradient steps each time the model is trained"),
    INT("patience", fit.patience, FIT, "150", 1, 1e9,
        "Stop early after this many gradient steps without a better validation score"),
    CHOICE("choose_by", fit.choose_by, FIT, "loss|auroc", "loss", "Validation metric"),
    REAL("learning_rate", fit.learning_rate, FIT, "0.05", 0, 1e38, "Adam learning rate"),
    REAL("averaging", fit.averaging, FIT, "0.9", 0, 1,
         "Decay of the moving average of the weights, which is the model that is kept; 0 is off"),
#undef GROUP
};
// clang-format on

const int gt_option_count = GT_COUNT(gt_option_table);
