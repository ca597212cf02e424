#ifndef WEFT_TESTS_RECORDER_JUDGE_H
#define WEFT_TESTS_RECORDER_JUDGE_H

/* Moves into the case's own folder, with `variable` set to `value`. */
void judge_prepare(const char *variable, const char *value);
/* Runs the function of this name in judge.py on the files of that folder. */
void judge(const char *verdict);

#endif
