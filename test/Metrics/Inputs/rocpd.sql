PRAGMA page_size = 512;
CREATE TABLE rocpd_info_agent (id, type, name, extdata);
INSERT INTO rocpd_info_agent VALUES
  (1, 'CPU', 'a CPU', '{"cu_count": 24}'),
  (2, 'GPU', 'gfx942', '{"cu_count": 228, "num_xcc": 6}');
CREATE TABLE events (counter_name, value);
INSERT INTO events VALUES ('VALUBusy', 12.5), ('MfmaUtil', 60.0), ('OccupancyPercent', 25.0);
CREATE VIEW counters_collection AS SELECT 1 AS dispatch_id, 7 AS pid, 2 AS agent_id,
  'mix' AS kernel_name, 256 AS workgroup_size, 0 AS lds_block_size, 128 AS vgpr_count,
  0 AS accum_vgpr_count, 32 AS sgpr_count, * FROM events;
