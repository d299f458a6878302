/* The end of a process image. Outside a session; all of it is safe in a signal handler. */
#ifndef REDSPY_LIFECYCLE_FINISH_H
#define REDSPY_LIFECYCLE_FINISH_H

/* Arranges to be told of exit, quick_exit, SIGINT and SIGTERM. During start-up. */
void finish_prepare(void);

/* exit has been called, and has run no handler or destructor yet. */
void finish_begin_exit(void);

/* The process that prints is about to close the stream that the summary would go to. */
void finish_before_stderr_closes(void);

/* Completes the profile and, in the outermost process, prints the summary. */
void finish_image(void);

/* The same, but the summary is left to the next image if the library will be there. */
void finish_before_exec(char *const *environment);

/* The image lives on after all, as when an exec fails. Leaves errno alone. */
void finish_take_back(void);

void finish_restart_in_child(void);

#endif
