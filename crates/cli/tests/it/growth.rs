//! A node keeps the plans of its statements, so those made on a new database must still suit a full one.

use inquiro_testkit::{Answer, Signal, eventually};

use crate::{diamond, lab};

const COPIES: u64 = 5000;

#[tokio::test]
async fn a_job_reads_no_other_jobs_rows_before_postgres_has_noticed_that_they_are_many() {
    let mut lab = lab(|_| Answer::Careful).await;
    let database = lab.site.database();
    database.execute("alter table jobs set (autovacuum_enabled = off)").await;
    lab.service.research(diamond()).await;
    let copy = format!(
        "insert into jobs select (json_populate_record(jobs, json_build_object('id', gen_random_uuid(), 'n', n))).*
        from jobs, generate_series(1, {COPIES}) n"
    );
    database.execute(&copy).await;
    lab.service.research(diamond()).await;

    // A session reports what it has read when it ends.
    lab.service.stop(Signal::TERM).await;
    let have_ended = async || database.sessions("pid", "true").await.is_empty().then_some(());
    eventually("the node's sessions to end", have_ended).await;
    let read =
        &database.rows("select idx_tup_fetch from pg_stat_user_tables where relname = 'jobs'").await[0];
    assert!((1..COPIES).contains(&read["idx_tup_fetch"].as_u64().unwrap()), "{read}");
}
