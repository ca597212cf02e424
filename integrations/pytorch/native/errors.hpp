/* weft's statuses as the exceptions that PyTorch turns into Python's. */
#pragma once

#include <c10/util/Exception.h>
#include <weft/weft.h>

namespace weft_torch
{

/* Call it on the thread that got `status`, before that makes another call. */
inline void check(weft_status_t status, std::string_view note = {})
{
    if (status >= WEFT_OK) [[likely]]
        return;
    std::string text =
        c10::str("weft: ", weft_last_error(), " (", weft_status_name(status), ")", note);
    if (status == WEFT_ERR_INVALID)
        C10_THROW_ERROR(ValueError, text);
    C10_THROW_ERROR(DistBackendError, text);
}

} // namespace weft_torch
