SELECT source, input, day, stamp, row_count, byte_count, shape, files_until, verdict, dates, revision
FROM {{ ledger }}
WHERE {{ one_of("source", sources) }}
