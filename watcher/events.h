/* inotify, used only as a doorbell: any event prompts a scan, and the scan alone decides. An overflow loses nothing. */
#pragma once

#include <stdbool.h>

struct events {
    int fd;          /* to poll; -1 if the kernel has no instance left */
    bool incomplete; /* some folder has no watch, so the caller must poll */
};

void events_open(struct events *events);
void events_close(struct events *events);
/* Watching a folder again does no harm. */
void events_watch(struct events *events, int folder);
void events_drain(const struct events *events);
