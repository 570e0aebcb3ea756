//! A resource's authorization server, as found from its metadata.

use rmcp::transport::auth::{
    AuthorizationManager, AuthorizationMetadata, ClientCredentialsConfig, CredentialStore,
    InMemoryCredentialStore, StoredCredentials,
};
use url::Url;
use wire::http;

use super::client::Client;
use crate::error::{Context, Result, failure};

pub struct Provider {
    pub manager: AuthorizationManager,
    pub metadata: AuthorizationMetadata,
    /// Otherwise the endpoints are the guesses of 2025-03-26.
    pub is_published: bool,
    pub client: Client,
    /// Where the manager puts the tokens that it gets.
    pub store: InMemoryCredentialStore,
    resource: Url,
}

impl Provider {
    pub async fn of(resource: &Url, challenge: Option<&str>) -> Result<Self> {
        let client = Client::for_resource(resource).await;
        let mut manager = client.manager().await?;
        let store = InMemoryCredentialStore::new();
        manager.set_credential_store(store.clone());
        // RFC 9207 demands `iss` only of a provider that says that it sends it.
        manager.set_allow_missing_response_issuer(true);
        let mut found = manager
            .resolve_metadata_from_challenge(challenge)
            .await
            .context("cannot find the OAuth provider")?;
        // The default of RFC 8414.
        let fields = &mut found.metadata.additional_fields;
        let methods = fields.entry("token_endpoint_auth_methods_supported".into());
        methods.or_insert(serde_json::json!(["client_secret_basic"]));
        manager.set_metadata(found.metadata.clone());
        Ok(Self {
            manager,
            metadata: found.metadata,
            is_published: found.source.is_discovered(),
            client,
            store,
            resource: resource.clone(),
        })
    }

    /// What a login records of it, so that no other gets its secrets.
    pub fn identity(&self) -> &str {
        self.metadata
            .issuer
            .as_ref()
            .unwrap_or(&self.metadata.token_endpoint)
    }

    pub async fn client_credentials(
        &mut self,
        client_id: &str,
        client_secret: &str,
        scopes: &[String],
    ) -> Result<()> {
        let config = ClientCredentialsConfig::ClientSecret {
            client_id: client_id.into(),
            client_secret: client_secret.into(),
            scopes: scopes.into(),
            resource: Some(http::label(&self.resource).into()),
        };
        let refused = "the provider gave no token";
        self.manager
            .validate_client_credentials_metadata(&config)
            .context(refused)?;
        self.manager
            .configure_client_credentials(&config)
            .context(refused)?;
        self.manager
            .exchange_client_credentials(&config)
            .await
            .context(refused)?;
        Ok(())
    }

    pub async fn credentials(&self) -> Result<StoredCredentials> {
        let stored = self.store.load().await.context("OAuth")?;
        stored.ok_or_else(|| failure!("the provider gave no token"))
    }
}
