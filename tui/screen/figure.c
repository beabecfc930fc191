#include "screen/figure.h"

#include <glib.h>
#include <math.h>

Figure figure_bytes(int64_t bytes) {
    Figure figure;
    double amount = (double)bytes;
    const char *unit = "BKMGTPE";
    for (; fabs(amount) >= 999.5; unit++)
        amount /= 1024;
    g_snprintf(figure.text, sizeof figure.text, "%.*f%c", *unit != 'B' && fabs(amount) < 99.95, amount, *unit);
    return figure;
}

Figure figure_time(double ms) {
    Figure figure;
    double amount = ms < 1000 ? ms : ms < 120 * 1000 ? ms / 1000 : ms / (60 * 1000);
    g_snprintf(figure.text, sizeof figure.text, "%.*f %s", amount < 9.95, amount,
               ms < 1000         ? "ms"
               : ms < 120 * 1000 ? "s"
                                 : "min");
    return figure;
}

Figure figure_address(Address address) {
    Figure figure;
    g_snprintf(figure.text, sizeof figure.text, ADDRESS_FORMAT, address);
    return figure;
}
