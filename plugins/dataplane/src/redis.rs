//! Redis, and the commands that the lane sends it.

use cf_integration_sdk::lane::{Address, Context, Image, Piece, Service, Template, converse};
use cf_integration_sdk::{Problem, Result, text};

use crate::image::packaged;

pub const REDIS: &str = "redis";
pub const GLOBAL_CONFIGURATION: &str = "global-config";
const PACKAGE: &str = "redis-server";

/// Stores JSON as MessagePack. The key is the byte 0x90, an empty array.
const STORE_GLOBAL: &str =
    "return redis.call('SET', string.char(144), cmsgpack.pack(cjson.decode(ARGV[1])))";

fn image(context: &Context) -> Image {
    Image::new(context.setting("CF_REDIS_IMAGE").unwrap_or("redis:8"), 6379)
}

pub fn server(context: &Context) -> Service {
    Service::new(REDIS)
        .program(packaged("redis-server", PACKAGE))
        .image(
            image(context)
                .command("redis-server")
                .health("redis-cli ping"),
        )
        // It has no password, as the data plane cannot send one. Only the stack can reach it.
        .option("--protected-mode", text!["no"])
        .option("--bind", text![Piece::BindHost])
        .option("--port", text![Address::of(REDIS).port()])
        .option("--save", text![""])
}

/// A job, because the data plane reads this only once, as it starts.
pub fn global_configuration(context: &Context, json: Template) -> Service {
    let redis = Address::of(REDIS);
    let image = Image {
        ports: Vec::new(),
        ..image(context).command("redis-cli")
    };
    Service::job(GLOBAL_CONFIGURATION)
        .program(packaged("redis-cli", PACKAGE))
        .image(image)
        .after(REDIS)
        // An error from Redis then fails the job.
        .arg(text!["-e"])
        .option("-h", text![redis.host()])
        .option("-p", text![redis.port()])
        .option("EVAL", text![STORE_GLOBAL])
        .option("0", json)
}

/// Sends one command, and gives the first line of its answer.
pub fn send(words: &[&[u8]]) -> Result<String> {
    let answer = converse(
        &Address::of(REDIS),
        &[encode(words), encode(&[b"QUIT"])].concat(),
    )?;
    let answer = String::from_utf8_lossy(&answer);
    match answer.lines().next() {
        Some(line) if !line.starts_with('-') => Ok(line.into()),
        _ => Err(Problem::new(format!("Redis refused a command: {answer}"))),
    }
}

fn encode(words: &[&[u8]]) -> Vec<u8> {
    let mut bytes = format!("*{}\r\n", words.len()).into_bytes();
    for word in words {
        bytes.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
    }
    bytes
}
