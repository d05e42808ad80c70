/* Writes commands in the one form that every server reads alike: an array of bulk strings. */
#pragma once

#include "base/buffer.h"

void resp_write_array(struct buffer *out, size_t count);
void resp_write_bulk(struct buffer *out, struct slice bytes);

/* A number as a command's argument, which is a bulk string too. */
void resp_write_number(struct buffer *out, int64_t number);

void resp_write_command(struct buffer *out, const struct slice *arguments, size_t count);

/* An integer reply. */
void resp_write_integer(struct buffer *out, size_t number);

/* One bulk string, made of several pieces. */
void resp_write_joined(struct buffer *out, const struct slice *pieces, size_t count);
