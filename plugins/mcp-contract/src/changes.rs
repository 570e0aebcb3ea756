//! Where two listings of an item differ, whatever that means to a caller.

use cf_integration_sdk::Value;
use schema::pointer_step;

/// As in "/description has changed".
pub fn between(old: &Value, new: &Value) -> Vec<String> {
    let mut changes = Vec::new();
    collect("", old, new, &mut changes);
    changes
}

fn collect(pointer: &str, old: &Value, new: &Value, changes: &mut Vec<String>) {
    let (Value::Object(old), Value::Object(new)) = (old, new) else {
        if old != new {
            changes.push(format!("{pointer} has changed"));
        }
        return;
    };
    let under = |key: &str| format!("{pointer}/{}", pointer_step(key));
    for (key, old_value) in old {
        match new.get(key) {
            Some(new_value) => collect(&under(key), old_value, new_value, changes),
            None => changes.push(format!("{} is gone", under(key))),
        }
    }
    for key in new.keys().filter(|key| !old.contains_key(*key)) {
        changes.push(format!("{} is new", under(key)));
    }
}
