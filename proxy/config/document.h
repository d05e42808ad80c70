/* A YAML file as a tree of nodes. */
#pragma once

#include "config/node.h"

/* Reads a file that holds one document. Its size and depth are bounded with every alias expanded, so the tree
 * is safe to walk. Returns NULL after refuse(). `path` must outlive the nodes. */
const struct node *document_load(struct loader *loader, const char *path);
