/* Holds the plugin that check-faults.so wraps to the rules of weft_net_host_t. The core trusts them
 * for the sake of speed, so a breach would otherwise show only later, as some other failure. */
#ifndef WEFT_TEST_AUDIT_H
#define WEFT_TEST_AUDIT_H

#include <weft/plugin/net.h>

/* Does not return. Nothing is audited until a test has set it. */
typedef void audit_report_t(const char *callback, const char *offence);
WEFT_API extern audit_report_t *weft_check_audit;

/* The plugin is given an operation, and its slot returns this status, which is passed on. */
void audit_begin(const weft_net_link_t *link, const weft_net_op_t *op);
weft_status_t audit_returned(const weft_net_op_t *op, weft_status_t status);
void audit_close(const weft_net_link_t *link);
bool audit_progress(bool (*progress)(void *net), void *net);

void audit_arrival(const char *callback);
void audit_place(const weft_net_op_t *op, uint64_t offset, size_t bytes);
void audit_complete(const weft_net_op_t *op);

#endif
