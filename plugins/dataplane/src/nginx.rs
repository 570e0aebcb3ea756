//! nginx, in front of both planes and as the server of the key set.

use cf_integration_sdk::lane::{Address, Context, Image, Piece, Runtime, Service, Template};
use cf_integration_sdk::text;
use contextforge::GATEWAY;

use crate::image::packaged;
use crate::options::{DATA_PLANE, Options, RSA_KEY, Signing};

pub const NGINX: &str = "nginx";
pub const KEY_SERVER: &str = "jwks";
const KEY_SET_PATH: &str = "/.well-known/cf-integration/jwks.json";

/// The data plane fetches keys over plain HTTP only from its own loopback.
pub fn key_set_url(context: &Context) -> Template {
    let server = if context.runtime == Runtime::Docker {
        KEY_SERVER
    } else {
        NGINX
    };
    text![
        "http://127.0.0.1:",
        Address::of(server).port(),
        KEY_SET_PATH
    ]
}

pub fn front(context: &Context, options: &Options) -> Service {
    let data_plane = Address::of(DATA_PLANE);
    let control_plane = if options.standalone {
        text!["return 404 'a standalone stack has no control plane'"]
    } else {
        [text!["proxy_pass "], Address::of(GATEWAY).url()].concat()
    };
    let key_set = match options.signing {
        Signing::Hs256 => text![r#"{"keys":[]}"#],
        _ => text![Piece::KeySet(RSA_KEY.into())],
    };
    let configuration = fill(
        include_str!("../../../docker/nginx.conf"),
        &[
            (
                "LISTEN",
                text![Piece::BindHost, ":", Address::of(NGINX).port()],
            ),
            (
                "DATA_PLANE",
                text![data_plane.host(), ":", data_plane.port()],
            ),
            ("CONTROL_PLANE", control_plane),
            ("KEY_SET", key_set),
        ],
    );
    // It looks up its upstreams' names when it starts.
    let service = service(NGINX, image(context, 80), configuration).after(DATA_PLANE);
    if options.standalone {
        service
    } else {
        service.after(GATEWAY)
    }
}

/// A container on the data plane's loopback.
pub fn key_server(context: &Context) -> Service {
    let configuration = fill(
        include_str!("../../../docker/jwks.conf"),
        &[
            ("PORT", text![Address::of(KEY_SERVER).port()]),
            ("KEY_SET", text![Piece::KeySet(RSA_KEY.into())]),
        ],
    );
    let image = Image {
        network_of: Some(DATA_PLANE.into()),
        // It writes that file once it listens. Not every image of nginx has an HTTP client.
        ..image(context, 4446).health("test -s /tmp/nginx.pid")
    };
    service(KEY_SERVER, image, configuration).after(DATA_PLANE)
}

fn image(context: &Context, port: u16) -> Image {
    let named = context
        .setting("CF_NGINX_IMAGE")
        .or(context.setting("NGINX_IMAGE"));
    Image::new(named.unwrap_or("nginx:stable"), port).command("nginx")
}

fn service(name: &str, image: Image, configuration: Template) -> Service {
    Service::new(name)
        .program(packaged("nginx", "nginx"))
        .image(image)
        .file("nginx.conf", configuration)
        .option("-p", text![Piece::WorkDir])
        .option("-e", text!["stderr"])
        // Ignored unless root starts it, when the default user may not exist or reach its folder.
        .option("-g", text!["user root;"])
        .option("-c", text![Piece::file("nginx.conf")])
}

/// Replaces each `${NAME}` that has a value.
fn fill(source: &str, values: &[(&str, Template)]) -> Template {
    let mut parts = source.split("${");
    let mut template = text![parts.next().unwrap_or_default()];
    for part in parts {
        let hole = part.split_once('}').and_then(|(name, rest)| {
            let (_, value) = values.iter().find(|(known, _)| *known == name)?;
            Some((value, rest))
        });
        match hole {
            Some((value, rest)) => template.extend([value.clone(), text![rest]].concat()),
            None => template.extend(text!["${", part]),
        }
    }
    template
}
