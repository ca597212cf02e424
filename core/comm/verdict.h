/* Failing a communicator, and telling its other ranks and the caller why. */
#ifndef WEFT_CORE_VERDICT_H
#define WEFT_CORE_VERDICT_H

#include "notice.h"

/* Fails the communicator on all ranks, unless it has a verdict already. Safe inside a plugin's
 * call: nothing is torn down until verdicts_carry_out. */
void verdict_raise(weft_comm_t *comm, weft_status_t status, const char *format, ...) WEFT_PRINTF(3);
void verdict_of_death(weft_comm_t *comm, int rank, const char *how);
void verdict_no_memory(weft_comm_t *comm);
/* A message of the running call has another length than its receive. */
void verdict_of_lengths(const weft_group_t *group, int peer, size_t sent, size_t expected);
void verdict_write(notice_t *notice, const verdict_t *verdict);
void verdict_send(const weft_comm_t *comm, int rank);
/* Sets the thread's error for a call that the verdict has ended or refused. */
weft_status_t verdict_report(weft_comm_t *comm, const char *call);
void on_verdict(arrival_t *arrival);

#endif
