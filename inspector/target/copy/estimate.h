// How long it takes to read a process's memory, by measuring a sample.
#pragma once

#include "target/copy/plan.h"

// The processor time that the calling thread has used. Unlike the time of day it leaves out what a CPU quota withholds.
double thread_cpu_ms(void);

// How long copy_take or capture_take takes for the plan's changing memory, with time to spare, if none is swapped out.
// It reads none of the spans that are.
double copy_estimate_ms(Target *process, const CopyPlan *plan, const GArray *swapped);

// What reading those adds.
double swap_estimate_ms(const GArray *swapped);
