//! Which certificates are trusted: the system's roots, and those in `SSL_CERT_FILE`.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, Error, RootCertStore,
    SignatureScheme, WantsVerifier,
};
use url::Url;

use crate::{Fault, FaultKind};

const TRUSTED_FILE: &str = "SSL_CERT_FILE";

pub fn tls_config(url: &Url) -> Result<ClientConfig, Fault> {
    if url.scheme() == "https" {
        return verifying_tls_config();
    }
    // Loading the roots takes longer than a whole probe.
    let builder = config_builder().with_root_certificates(RootCertStore::empty());
    Ok(builder.with_no_client_auth())
}

pub fn verifying_tls_config() -> Result<ClientConfig, Fault> {
    static VERIFIER: LazyLock<Result<Arc<Verifier>, Fault>> = LazyLock::new(Verifier::load);

    Ok(config_builder()
        .dangerous()
        .with_custom_certificate_verifier(VERIFIER.clone()?)
        .with_no_client_auth())
}

fn config_builder() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
}

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds in seconds everywhere"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The platform's, which also takes a self-signed certificate that the user trusts as itself.
#[derive(Debug)]
struct Verifier {
    platform: rustls_platform_verifier::Verifier,
    trusted: Vec<CertificateDer<'static>>,
}

impl Verifier {
    fn load() -> Result<Arc<Self>, Fault> {
        let mut trusted = Vec::new();
        if let Some(path) = std::env::var_os(TRUSTED_FILE).filter(|path| !path.is_empty()) {
            let unusable = |error| {
                let what = format!(
                    "{TRUSTED_FILE} names {}, which cannot be read",
                    path.display()
                );
                Fault::caused_by(FaultKind::BadInput, what, &error)
            };
            let certificates = CertificateDer::pem_file_iter(&path).map_err(unusable)?;
            trusted = certificates.collect::<Result<_, _>>().map_err(unusable)?;
        }
        // A bundle may hold old roots that no longer parse.
        let roots = trusted
            .iter()
            .filter(|root| webpki::anchor_from_trusted_cert(root).is_ok());
        let platform =
            rustls_platform_verifier::Verifier::new_with_extra_roots(roots.cloned(), provider());
        let platform = platform.map_err(|error| {
            Fault::caused_by(
                FaultKind::Local,
                "cannot load this system's root certificates",
                &error,
            )
        })?;
        Ok(Arc::new(Self { platform, trusted }))
    }
}

/// `openssl req -x509` marks its certificate as a CA's, which rustls allows no server. That is
/// checked after the dates, so this error also says that the dates are good.
fn is_current_and_marked_as_ca(certificate: &ParsedCertificate, now: UnixTime) -> bool {
    let algorithms = provider().signature_verification_algorithms.all;
    let verified = verify_server_cert_signed_by_trust_anchor(
        certificate,
        &RootCertStore::empty(),
        &[],
        now,
        algorithms,
    );
    let Err(Error::InvalidCertificate(CertificateError::Other(other))) = verified else {
        return false;
    };
    matches!(
        other.0.downcast_ref(),
        Some(webpki::Error::CaUsedAsEndEntity)
    )
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer,
        intermediates: &[CertificateDer],
        server_name: &ServerName,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.trusted.iter().any(|own| own == end_entity) {
            let certificate = ParsedCertificate::try_from(end_entity)?;
            if is_current_and_marked_as_ca(&certificate, now) {
                verify_server_name(&certificate, server_name)?;
                return Ok(ServerCertVerified::assertion());
            }
        }
        self.platform
            .verify_server_cert(end_entity, intermediates, server_name, ocsp_response, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.platform.supported_verify_schemes()
    }
}
