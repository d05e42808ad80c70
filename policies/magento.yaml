# Magento (Cm_Cache_Backend_Redis): protects the tag indexes. If one expires, cleaning by that tag misses its entries
# and the shop serves stale pages.
#
# Adjust: entries saved with no lifetime (zc:k:*) do leak, but some configuration entries must stay. If you give them
# a ttl, limit the rule to the page cache's database.
exempt:
  - 'zc:ti:*'
  - 'zc:tags'
  - 'zc:ids'
