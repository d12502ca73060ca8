/* Shows progress on standard error: as a bar on a terminal, and as occasional lines elsewhere. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "cli.h"

/* Sets the progress callback, and turns SIGINT, SIGTERM and SIGHUP into a request to stop. */
void watch_progress(const invocation *call);

/* Erases the bar, so that other output starts on a clean line. */
void clear_progress(void);

#endif
