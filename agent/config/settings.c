#include "config/settings.h"

#include "config/option_value.h"

void gt_settings_read(gt_settings *settings, gt_command command, const gt_options *options) {
    *settings = (gt_settings){
        .command = command,
        .table.is_episode_log = command != GT_FIT,
    };
    if (options) {
        settings->listener = gt_options_listener(options);
        settings->table.converter = gt_options_table_converter(options);
    }
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        if (!gt_option_applies(option, gt_command_bit(command))) {
            continue;
        }
        /* A value that was set for another command may be out of this command's range. */
        const char *given = gt_options_get(options, option->info.name);
        if (!given || gt_option_parse(option, given, settings, NULL) != GT_OK) {
            gt_option_parse(option, option->info.fallback, settings, NULL);
        }
    }
}

json_t *gt_settings_to_json(const gt_settings *settings) {
    json_t *object = json_object();
    for (int row = 0; row < gt_option_count; row++) {
        const gt_option *option = &gt_option_table[row];
        if (!gt_option_applies(option, gt_command_bit(settings->command))) {
            continue;
        }
        json_t *value = gt_option_to_json(option, settings);
        if (json_object_set_new(object, option->info.name, value) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}
