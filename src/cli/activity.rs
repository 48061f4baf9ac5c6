//! The one place where a command reports what it did in a pad.

use crate::store::{Activity, Store};

pub fn record(store: &Store, activity: Activity) {
    store.record(&activity);
}
