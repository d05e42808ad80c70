#pragma once

/* How many cores this process can keep busy, given its affinity and its container's CPU limit. At least one.
 */
int cores_available(void);
